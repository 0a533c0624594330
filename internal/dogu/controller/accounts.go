package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quintet-ops/quintet/internal/dogu/accounts"
	"github.com/quintet-ops/quintet/internal/dogu/config"
	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/podexec"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// restoredAnnotation is set by a restore, after which components no longer know their accounts.
const restoredAnnotation = "wasRestored"

// producer is a dogu or component that can be asked now.
type producer interface {
	create(ctx context.Context) (config.Values, error)
	remove(ctx context.Context) error
}

// errNoProducer tells that there is nobody to ask, and nobody on the way.
var errNoProducer = errors.New("is not installed")

// accountsOf returns the recorded accounts, and then those that the descriptor wants beyond them. It may be nil.
func accountsOf(dogu *v2.Dogu, d *descriptor.Descriptor) []v2.AccountRecord {
	all := slices.Clone(dogu.Status.ServiceAccounts)
	if d == nil {
		return all
	}
	for _, wanted := range d.ServiceAccounts {
		if (wanted.Kind == descriptor.TypeDogu || wanted.Kind == descriptor.TypeComponent) && indexOf(all, wanted.Type) < 0 {
			all = append(all, v2.AccountRecord{Producer: wanted.Type, Kind: wanted.Kind, Params: wanted.Params})
		}
	}
	return all
}

func indexOf(records []v2.AccountRecord, producer string) int {
	return slices.IndexFunc(records, func(record v2.AccountRecord) bool { return record.Producer == producer })
}

func (r *reconciliation) recordAccount(account v2.AccountRecord, unconfirmed bool) {
	records := &r.dogu.Status.ServiceAccounts
	account.Unconfirmed = unconfirmed
	if i := indexOf(*records, account.Producer); i >= 0 {
		account.ProducerData = cmp.Or(account.ProducerData, (*records)[i].ProducerData)
		(*records)[i] = account
	} else {
		*records = append(*records, account)
	}
}

func (r *reconciliation) ensureAccounts(ctx context.Context, d *descriptor.Descriptor) error {
	wanted := accountsOf(&v2.Dogu{}, d)
	if err := r.forgetRestoredAccounts(ctx, wanted); err != nil {
		return err
	}
	var problems error
	for _, account := range wanted {
		err := r.ensureAccount(ctx, account)
		switch {
		case lifecycle.IsInterrupted(err):
			return err
		case !errors.Is(err, errNoProducer) || !d.IsOptional(account.Producer):
			problems = errors.Join(problems, explainAccount("create", account, err))
		}
	}
	return problems
}

func explainAccount(verb string, account v2.AccountRecord, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s the service account of %s %s: %w", verb, account.Kind, account.Producer, err)
	switch {
	case lifecycle.HasReason(err) || lifecycle.IsInterrupted(err):
		return err
	case errors.Is(err, errNoProducer):
		return lifecycle.Waiting(v2.ReasonServiceAccountPending, "%w", err)
	}
	return lifecycle.Transient(v2.ReasonServiceAccountFailed, "%w", err)
}

func (r *reconciliation) forgetRestoredAccounts(ctx context.Context, wanted []v2.AccountRecord) error {
	if _, restored := r.dogu.Annotations[restoredAnnotation]; !restored {
		return nil
	}
	if err := r.objects.GoLive(ctx); err != nil {
		return err
	}
	for _, account := range wanted {
		if account.Kind != descriptor.TypeComponent {
			continue
		}
		if err := r.forgetAccount(ctx, account.Producer); err != nil {
			return err
		}
	}
	delete(r.dogu.Annotations, restoredAnnotation)
	return r.Persist(ctx)
}

// ensureAccount never removes an account to make it anew: that would drop the data behind it.
func (r *reconciliation) ensureAccount(ctx context.Context, account v2.AccountRecord) error {
	exists, err := r.registry.HasSensitive(ctx, r.dogu, accounts.Directory(account.Producer))
	switch {
	case err != nil:
		return err
	case r.isRegistration(account):
		return r.ensureRegistration(ctx, account, exists)
	}
	if account.ProducerData, err = r.producerData(ctx, account); err != nil {
		return err
	}
	if loss := r.accountLoss(account, exists); loss != "" {
		if err := r.objects.GoLive(ctx); err != nil {
			return err
		}
		r.keepsPod = !exists
		return lifecycle.Stalled(v2.ReasonServiceAccountLost, "%s; restore that, or for a new account without the old one's data, %s", loss, askFor(v2.ActionRecreateAccounts))
	}
	if exists {
		r.recordAccount(account, false)
		return nil
	}
	create := func() (config.Values, error) {
		from, err := r.producerOf(ctx, account)
		if err != nil {
			return nil, err
		}
		if err := r.objects.GoLive(ctx); err != nil {
			return nil, err
		}
		r.recordAccount(account, true)
		if err := r.Persist(ctx); err != nil {
			return nil, err
		}
		return from.create(ctx)
	}
	return r.memory.once(r.dogu, "create "+account.Producer, create, func(credentials config.Values) error {
		err := r.registry.SetSensitive(ctx, r.dogu, accounts.Stored(account.Producer, credentials))
		r.recordAccount(account, err != nil)
		return err
	})
}

// removeAccounts removes, last first, the accounts that the dogu has or may have.
func (r *reconciliation) removeAccounts(ctx context.Context) error {
	// Without a readable descriptor, the records in status still tell what to remove.
	d, _ := r.registration.Descriptor(r.registration.Current)
	for _, account := range slices.Backward(accountsOf(r.dogu, d)) {
		if err := r.removeAccount(ctx, account); err != nil {
			return explainAccount("remove", account, fmt.Errorf("%w; to delete the dogu and keep its data, set spec.deletionPolicy to Retain", err))
		}
	}
	return nil
}

func (r *reconciliation) removeAccount(ctx context.Context, account v2.AccountRecord) error {
	directory := accounts.Directory(account.Producer)
	if indexOf(r.dogu.Status.ServiceAccounts, account.Producer) < 0 {
		if exists, err := r.registry.HasSensitive(ctx, r.dogu, directory); !exists || r.isRegistration(account) {
			return err
		}
	}
	remove := func() (config.Values, error) {
		from, err := r.producerOf(ctx, account)
		if errors.Is(err, errNoProducer) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		r.recordAccount(account, true)
		if err := r.Persist(ctx); err != nil {
			return nil, err
		}
		if err = from.remove(ctx); !errors.As(err, new(*podexec.ExitError)) {
			return nil, err
		}
		if !account.Unconfirmed {
			r.recordAccount(account, false)
			return nil, err
		}
		r.Warn(v2.ReasonServiceAccountFailed, "Going on, since the account of %s may never have been made or be removed already: %v", account.Producer, err)
		return nil, nil
	}
	return r.memory.once(r.dogu, "remove "+account.Producer, remove, func(config.Values) error {
		if err := r.forgetAccount(ctx, account.Producer); err != nil {
			return err
		}
		return r.Persist(ctx)
	})
}
