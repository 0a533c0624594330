package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/quintet-ops/quintet/pkg/mysql/agent/quote"
	"github.com/quintet-ops/quintet/pkg/mysql/layout"
)

// Prepare checks the volume against the image and, if it holds no data, initialises it with the server options.
// With requireData, an empty volume is an error instead.
func (p Pod) Prepare(ctx context.Context, options []string, requireData bool) error {
	image, hasData, err := p.inspect(ctx)
	switch {
	case err != nil || hasData:
		return err
	case requireData:
		return errors.New("the volume holds no data and spec.restore is set, so no empty server is started")
	}
	// The data directory appears by a rename, complete or not at all.
	unfinished := p.dataDirectory() + ".initialising"
	if err := os.RemoveAll(unfinished); err != nil {
		return err
	}
	args, err := p.arguments(unfinished, options)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "mysqld", append(args, "--initialize-insecure")...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("initialise the data directory: %w", err)
	}
	if err := p.RecordVersion(image.String()); err != nil {
		return err
	}
	return renameDurably(unfinished, p.dataDirectory())
}

// Launch replaces this process with mysqld. It returns only with an error.
func (p Pod) Launch(ctx context.Context, options []string) error {
	// A container can restart without its init containers, and with another image under the same tag.
	_, hasData, err := p.inspect(ctx)
	if err != nil {
		return err
	}
	if !hasData {
		return errors.New("the volume holds no data directory")
	}
	args, err := p.arguments(p.dataDirectory(), options)
	if err != nil {
		return err
	}
	mysqld, err := exec.LookPath("mysqld")
	if err != nil {
		return err
	}
	// The lock of a killed server names a process ID that means something else in a new container.
	if err := os.RemoveAll(p.Socket + ".lock"); err != nil {
		return err
	}
	return syscall.Exec(mysqld, append([]string{mysqld}, args...), os.Environ())
}

func (p Pod) dataDirectory() string { return filepath.Join(p.Volume, "data") }

func (p Pod) inspect(ctx context.Context) (image version, hasData bool, err error) {
	for _, name := range []string{"mysql", "mysql.ibd", "ibdata1"} {
		if found, err := exists(filepath.Join(p.Volume, name)); found || err != nil {
			return image, false, cmp.Or(err, errors.New("the volume is itself a data directory, as the older operator made them; taking it over is not implemented, and it is left untouched"))
		}
	}
	if image, err = imageVersion(ctx); err != nil {
		return image, false, err
	}
	if hasData, err = exists(p.dataDirectory()); !hasData {
		return image, false, err
	}
	return image, true, p.checkVersion(image)
}

// arguments also writes the init file that they name. Ours follow the user's options, so that they win.
func (p Pod) arguments(dataDirectory string, options []string) ([]string, error) {
	initFile, err := p.writeInitFile()
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"--no-defaults"}, options, []string{
		"--datadir=" + dataDirectory,
		"--socket=" + p.Socket,
		"--pid-file=" + filepath.Join(p.State, "mysqld.pid"),
		"--init-file=" + initFile,
		"--bind-address=" + cmp.Or(p.Address, "*"),
		"--port=" + strconv.Itoa(p.MySQLPort),
		"--auto-generate-certs=OFF",
		"--ssl-ca=" + filepath.Join(p.Secrets, layout.CACertificate),
		"--ssl-cert=" + filepath.Join(p.Secrets, layout.Certificate),
		"--ssl-key=" + filepath.Join(p.Secrets, layout.Key),
	})
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	return args, nil
}

// LocalAccount returns the quoted name of one of the pod's own accounts.
func LocalAccount(user string) string { return quote.Account(user, "localhost") }

// writeInitFile has the server set up the pod's accounts before it accepts a connection.
func (p Pod) writeInitFile() (string, error) {
	given := map[string]string{}
	for _, name := range []string{layout.RootPassword, layout.AgentPassword, layout.ExporterPassword, layout.Certificate} {
		content, err := p.Secret(name)
		if err != nil {
			return "", err
		}
		if err := p.Give(name, content); err != nil {
			return "", err
		}
		given[name] = content
	}
	agent, exporter := LocalAccount(layout.AgentUser), LocalAccount(layout.ExporterUser)
	statements := slices.Concat(
		[]string{"SET NAMES utf8mb4", "SET SESSION sql_log_bin = 0, sql_mode = " + quote.String(quote.SQLMode)},
		resetAccount(layout.RootUser, given[layout.RootPassword], 0),
		resetAccount(layout.AgentUser, given[layout.AgentPassword], 0),
		resetAccount(layout.ExporterUser, given[layout.ExporterPassword], 3),
		[]string{
			"GRANT ALL ON *.* TO " + agent + " WITH GRANT OPTION",
			"GRANT PROCESS, REPLICATION CLIENT ON *.* TO " + exporter,
			"GRANT SELECT ON performance_schema.* TO " + exporter,
		},
	)
	path := filepath.Join(p.State, "init.sql")
	return path, replaceFile(path, 0o600, writing(strings.Join(statements, ";\n")+";\n"))
}

func resetAccount(user, password string, maxConnections int) []string {
	identified := LocalAccount(user) + " IDENTIFIED WITH caching_sha2_password BY " + quote.String(password)
	const noPolicies = "PASSWORD EXPIRE NEVER PASSWORD HISTORY 0 PASSWORD REUSE INTERVAL 0 DAY PASSWORD REQUIRE CURRENT OPTIONAL"
	return []string{
		fmt.Sprintf("CREATE USER IF NOT EXISTS %s %s", identified, noPolicies),
		fmt.Sprintf("ALTER USER %s REQUIRE NONE WITH MAX_USER_CONNECTIONS %d %s ACCOUNT UNLOCK", identified, maxConnections, noPolicies),
		fmt.Sprintf("ALTER USER %s DISCARD OLD PASSWORD", LocalAccount(user)),
	}
}

func exists(path string) (bool, error) {
	_, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
