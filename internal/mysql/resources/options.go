package resources

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quintet-ops/quintet/internal/mysql/option"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

const partialRevokes = "--partial-revokes="

// defaultOptions yield to spec.config.
var defaultOptions = []string{
	partialRevokes + "ON",
	"--binlog-expire-logs-seconds=86400",
	"--character-set-server=utf8mb4",
	"--skip-name-resolve=ON",
	"--secure-file-priv=NULL",
	"--loose-mysqlx=OFF",
}

var fixedOptions = []string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--tmpdir=" + tmpDirectory}

// refusedOptions are named without the prefixes that mysqld accepts before any option.
var refusedOptions = map[string][]string{
	"the pod's layout depends on it": {
		"admin-address", "admin-port", "basedir", "bind-address", "chroot", "daemonize", "datadir", "defaults-extra-file", "defaults-file", "defaults-group-suffix",
		"help", "initialize", "initialize-insecure", "networking", "no-defaults", "pid-file", "port", "print-defaults", "socket",
		"tmpdir", "user", "validate-config", "version",
	},
	"the operator could no longer manage accounts": {
		"caching-sha2-password-storage-format", "grant-tables", "init-file", "innodb-read-only",
		"read-only", "super-read-only", "transaction-read-only",
	},
	"the operator manages the server's certificates": {"auto-generate-certs", "ssl", "ssl-ca", "ssl-cert", "ssl-key"},
	"every server runs with GTIDs":                   {"enforce-gtid-consistency", "gtid-mode"},
}

var (
	optionName     = regexp.MustCompile(`^[a-z][a-z0-9.-]*[a-z0-9]$`)
	optionPrefixes = regexp.MustCompile(`^((loose|skip|disable|enable|maximum)-)*`)
)

// ServerOptions returns mysqld's command line for spec.config.
func ServerOptions(config map[string]apiextensionsv1.JSON) ([]string, error) {
	var own []string
	spelt := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		name := strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(strings.TrimSpace(key), "--")), "_", "-")
		value, err := optionValue(config[key].Raw)
		if other, repeated := spelt[name]; repeated {
			err = fmt.Errorf("is the same option as %q", other)
		}
		if err = errors.Join(checkOption(name), err); err != nil {
			return nil, fmt.Errorf("spec.config: %q %w", key, err)
		}
		spelt[name] = key
		own = append(own, "--"+name+"="+value)
	}
	slices.Sort(own)
	return slices.Concat(defaultOptions, own, fixedOptions), nil
}

func checkOption(name string) error {
	if !optionName.MatchString(name) {
		return errors.New("is not the name of a server option")
	}
	for why, names := range refusedOptions {
		if slices.Contains(names, optionPrefixes.ReplaceAllString(name, "")) {
			return errors.New("cannot be set, because " + why)
		}
	}
	return nil
}

// optionValue takes what YAML makes of unquoted values: ON is a boolean there.
func optionValue(raw []byte) (string, error) {
	var text string
	var number json.Number
	switch literal := string(raw); {
	case literal == "true":
		return "ON", nil
	case literal == "false":
		return "OFF", nil
	case literal == "" || literal == "null":
	case json.Unmarshal(raw, &text) == nil:
		if !strings.ContainsRune(text, 0) {
			return podspec.Literal(text), nil
		}
	case json.Unmarshal(raw, &number) == nil:
		return number.String(), nil
	}
	return "", errors.New("needs a string, a number or a boolean as its value")
}

// CheckOptions refuses values that mysqld accepts, but that would not do what they say.
func CheckOptions(options option.List, memoryLimit *resource.Quantity) error {
	values := options.Values()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		isPath := strings.HasSuffix(name, "-log-file") || slices.Contains([]string{"log-error", "log-bin-index", "relay-log", "relay-log-index"}, name)
		if value := values[name]; isPath && (value == "ON" || value == "OFF") {
			return fmt.Errorf("spec.config: %s names a file, and is no switch", name)
		}
	}
	if strings.HasPrefix(values["general-log-file"], "/dev/") {
		return errors.New("spec.config: general-log-file must be a regular file, or MySQL turns that log off")
	}
	if pool, _ := option.Number(values["innodb-buffer-pool-size"]); !memoryLimit.IsZero() && pool >= memoryLimit.Value() {
		return fmt.Errorf("spec.config: innodb-buffer-pool-size %s does not fit the memory limit of %s; lower it, or leave it out to have it sized",
			values["innodb-buffer-pool-size"], memoryLimit)
	}
	return nil
}

// Unescaped returns the options as mysqld gets them from the kubelet.
func Unescaped(options []string) []string {
	options = slices.Clone(options)
	for i := range options {
		options[i] = strings.ReplaceAll(options[i], "$$", "$")
	}
	return options
}
