package plugin_test

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/exec"

	"github.com/quintet-ops/quintet/internal/mysql/controller"
	"github.com/quintet-ops/quintet/internal/plugin/cluster"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
	"github.com/quintet-ops/quintet/test/harness/s3test"
)

// password has all that an option file or a shell could misread.
const password = `it's "#1" \n $HOME 🫖`

// mysqlShell runs the commands of kubectl exec in the node's processes, and keeps their arguments.
type mysqlShell struct {
	*shell
	node      *mysqltest.Node
	arguments []string
}

func (s *mysqlShell) run(ctx context.Context, c cluster.Command) error {
	s.arguments = append(s.arguments, c.Words...)
	cmd, err := s.node.Member(c.Pod.Name).Exec(ctx, c.Words)
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.In, c.Out, c.Err
	if err := cmd.Run(); err != nil {
		return exec.CodeExitError{Err: err, Code: cmd.ProcessState.ExitCode()}
	}
	return nil
}

func (s *mysqlShell) sql(instance, statements string, flags ...string) string {
	s.t.Helper()
	s.in = statements
	return strings.TrimSpace(s.quintet(append(append([]string{"mysql", "connect", instance}, flags...), "--", "--skip-column-names")...))
}

func TestSlowMySQL(t *testing.T) {
	suite, s3 := &operatortest.Suite{Operator: controller.Definition}, &s3test.Shared{}
	s := &mysqlShell{shell: newShell(t, suite, "")}
	t.Cleanup(func() { assert.NoError(t, s3.Close()) })
	s.node, s.exec = mysqltest.Play(s.User, nil), s.run
	suite.Start(s.User, operatortest.Launch{Args: []string{"--drift-interval=1s"}})
	s.findFaults()
	s.connect()
	s.adopt()
	s.recoverFrom(s3.Folder(t))
	s.report()
}

func (s *mysqlShell) findFaults() {
	t, instance := s.t, mysqltest.SmallGroup("db")
	instance.Spec.Replicas, instance.Spec.Image = 1, mysqltest.MissingImage
	from := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "login"}, Key: "password"}
	s.Create(&v1alpha1.User{ObjectMeta: named("app"), Spec: v1alpha1.UserSpec{Instance: "db", Username: "app", PasswordFrom: &v1alpha1.PasswordSource{SecretKeyRef: from}}},
		&v1alpha1.Database{ObjectMeta: named("shop"), Spec: v1alpha1.DatabaseSpec{Instance: "db", Name: "shop"}},
		&v1alpha1.Grant{ObjectMeta: named("app"), Spec: v1alpha1.GrantSpec{User: "app", Database: "shop", AccessMode: v1alpha1.AccessModeReadWrite}})
	s.requireCause("Database/shop Instance/db", "does not exist")
	s.Create(instance)
	s.requireCause("Database/shop Instance/db Pod/db-0", "cannot pull the image "+mysqltest.MissingImage)
	assert.Equal(t, "Instance/db paused\n", s.quintet("pause", "myi", "db"))
	s.requireCause("Database/shop Instance/db", "kubectl quintet resume Instance/db")
	s.requireHealth("myi/db", "Suspended")
	s.Edit(instance, func() { instance.Spec.Image = "" })
	s.quintet("resume", "instances.mysql.blaqkube.io/db")
	s.requireHealth("mydb/shop", "Healthy")
	s.requireCause("Grant/app User/app Secret/login", "Create the Secret login")

	out, _, code := s.try("status")
	assert.Equal(t, 1, code)
	assert.Regexp(t, `(?s)^RESOURCE +STATE +REASON +ALSO NEEDS\nInstance/db +Ready .*├─ Database/shop .*\n└─ User/app +NotReady .*\n   └─ Grant/app +NotReady +UserNotReady +Database/shop\n`, out)
	s.Create(&corev1.Secret{ObjectMeta: named("login"), StringData: map[string]string{"password": password}})
	s.requireHealth("myg/app", "Healthy")
	var entries []struct{ Kind, Namespace, State string }
	require.NoError(t, json.Unmarshal([]byte(s.quintet("status", "-A", "--output=json")), &entries))
	assert.Len(t, entries, 4)
	assert.Contains(t, s.quintet("__complete", "why", ""), "grant/app\n")

	// It has no rights but the user's.
	s.Create(&rbacv1.Role{ObjectMeta: named("grants"), Rules: []rbacv1.PolicyRule{{APIGroups: []string{"mysql.blaqkube.io"}, Resources: []string{"grants"}, Verbs: []string{"list"}}}},
		&rbacv1.RoleBinding{ObjectMeta: named("grants"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "grants"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "reader"}}})
	s.Eventually(func() error {
		if out, errOut, _ := s.try("status", "--as=reader"); !strings.Contains(out, "Grant/app") || strings.Contains(out, "Instance/db") || !strings.Contains(errOut, "Left out") {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
	_, errOut, code := s.try("pause", "grant/app", "--as=reader")
	assert.Equal(t, 2, code)
	assert.Contains(t, errOut, "forbidden")
}

func (s *mysqlShell) connect() {
	assert.Equal(s.t, "root@localhost", s.sql("db", "SELECT CURRENT_USER()"))
	assert.Equal(s.t, "app@%\t🫖", s.sql("db", "CREATE TABLE shop.orders AS SELECT '🫖' AS item; SELECT CURRENT_USER(), item FROM shop.orders", "--user=app"))
	_, errOut, code := s.try("mysql", "connect", "db", "--user=app", "--", "--execute=SELECT * FROM mysql.user")
	assert.Equal(s.t, 1, code)
	assert.Regexp(s.t, `^ERROR 1142 [^\n]*\n$`, errOut)
	assert.NotContains(s.t, strings.Join(s.arguments, " "), "$HOME")
	left, err := filepath.Glob(filepath.Join(filepath.Dir(s.node.Server("db").Volume()), "state", "login-*"))
	require.NoError(s.t, err)
	assert.Empty(s.t, left)
}

// adopt applies what export prints, which must change nothing in the server.
func (s *mysqlShell) adopt() {
	s.sql("db", "CREATE DATABASE `Old_DB` COLLATE latin1_bin; CREATE DATABASE `old-db`; CREATE TABLE Old_DB.t (a INT, b INT); CREATE ROLE readers;"+
		"CREATE USER legacy@'10.%' IDENTIFIED BY 'legacy-password' REQUIRE SSL WITH MAX_USER_CONNECTIONS 7; GRANT ALL ON `old-db`.* TO legacy@'10.%';"+
		"GRANT SELECT ON Old_DB.* TO legacy@'10.%'; GRANT INSERT, UPDATE ON Old_DB.t TO legacy@'10.%'; GRANT PROCESS ON *.* TO legacy@'10.%';"+
		"GRANT SELECT (item), INSERT ON shop.orders TO legacy@'10.%'; GRANT SELECT (a) ON Old_DB.t TO app")
	const state = "SHOW GRANTS FOR legacy@'10.%'; SHOW GRANTS FOR app; SELECT ssl_type, max_user_connections, HEX(authentication_string) FROM mysql.user WHERE user = 'legacy'; SHOW CREATE DATABASE Old_DB"
	before := s.sql("db", state)
	manifests, notes, code := s.try("mysql", "export", "db")
	require.Zero(s.t, code, notes)
	assert.Contains(s.t, notes, "legacy@10.% on shop get no Grant")
	assert.NotContains(s.t, manifests, "readers")
	var kinds []string
	for _, obj := range s.ApplyYAML(manifests) {
		kinds = append(kinds, obj.GetKind())
	}
	assert.Equal(s.t, []string{"Database", "Database", "User", "Grant", "Grant", "Grant"}, kinds)
	s.Create(&corev1.Secret{ObjectMeta: named(regexp.MustCompile(`the Secret (\S+)\.`).FindStringSubmatch(notes)[1]), StringData: map[string]string{"password": "legacy-password"}})
	s.Run("wait", "--for=condition=Ready", "--timeout=2m", "databases,users,grants", "--all")
	assert.Equal(s.t, before, s.sql("db", state))
	assert.Empty(s.t, s.quintet("mysql", "export", "db"))
}

func (s *mysqlShell) recoverFrom(folder *s3test.Folder) {
	t, instance := s.t, &v1alpha1.Instance{ObjectMeta: named("db")}
	_, errOut, code := s.try("mysql", "backup", "db")
	assert.Equal(t, 2, code)
	assert.Contains(t, errOut, "name a Store with --store")
	assert.Contains(t, s.quintet("mysql", "status", "db"), "spec.archive is not set")
	_, errOut, code = s.try("mysql", "switchover", "db", "--name=alone")
	assert.Equal(t, 1, code, errOut)
	s.Delete(&v1alpha1.Operation{ObjectMeta: named("alone")})

	s.Create(mysqltest.S3Store("archive", folder.Endpoint, folder.Prefix))
	s.Edit(instance, func() {
		instance.Spec.BackupSchedule, instance.Spec.Archive = v1alpha1.BackupSchedule{Store: "archive", Schedule: "@every 24h", Method: v1alpha1.MethodDump}, &v1alpha1.Archive{}
	})
	s.WaitFor(instance, func() bool {
		return meta.IsStatusConditionTrue(instance.Status.Conditions, v1alpha1.ConditionArchiving)
	})
	assert.Equal(t, "---\napiVersion: mysql.blaqkube.io/v1alpha1\nkind: Backup\nmetadata:\n  name: now\n  namespace: "+s.Namespace+"\nspec:\n  instance: db\n  method: Dump\n  store: archive\n",
		s.quintet("mysql", "backup", "db", "--name=now", "--dry-run", "-o", "yaml"))
	var backup v1alpha1.Backup
	require.NoError(t, json.Unmarshal([]byte(s.quintet("mysql", "backup", "db", "--name=now", "-o", "json")), &backup))
	assert.NotEmpty(t, folder.Get(backup.Status.Details.Location))
	uptime := s.sql("db", "SET GLOBAL max_error_count = 77; SELECT @@global.max_error_count")
	s.quintet("mysql", "restart", "db")
	assert.NotEqual(t, uptime, s.sql("db", "SELECT @@global.max_error_count"))

	s.sql("db", "INSERT INTO shop.orders VALUES ('c'); DROP TABLE shop.orders")
	s.WaitFor(instance, func() bool { return len(instance.Status.Archive.RecentDrops) > 0 })
	shown := regexp.MustCompile(`db-0: +Primary\nLast backup: +20.*\nArchive: +Archived.*\nRestorable: +from 20\S+ through now\nDrop: +\S+  (\S+)  DROP TABLE shop.orders\n`).
		FindStringSubmatch(s.quintet("mysql", "status", "db"))
	require.NotNil(t, shown)
	_, errOut, code = s.try("mysql", "restore", "db", "--to=2001-01-01T00:00:00Z", "--name=too-early")
	assert.Equal(t, 1, code)
	assert.Contains(t, errOut, "reaches from")
	s.quintet("mysql", "restore", "db", "--before="+shown[1])
	assert.Equal(t, "🫖\nc", s.sql("db-restored", "SELECT item FROM shop.orders"))
}

func (s *mysqlShell) report() {
	manifest := filepath.Join(s.t.TempDir(), "inline.yaml")
	s.Must(os.WriteFile(manifest, []byte(`
{apiVersion: mysql.blaqkube.io/v1alpha1, kind: User, metadata: {name: inline}, spec: {instance: db, username: inline, password: inline-hunter2, connectionSecret: {name: binding}}}
---
{apiVersion: mysql.blaqkube.io/v1alpha1, kind: Store, metadata: {name: odd}, spec: {bucket: b, endpoint: "htp://me:url-hunter2@127.0.0.1:1"}}
---
{apiVersion: mysql.blaqkube.io/v1alpha1, kind: Chat, metadata: {name: slack, annotations: {quintet.dev/paused: "true"}}, spec: {slack: {channel: c, token: xoxb-hunter2}}}
`), 0o600))
	s.Run("apply", "--filename="+manifest)
	s.WaitReady(&v1alpha1.User{ObjectMeta: named("inline")})
	s.WaitReason(&v1alpha1.Store{ObjectMeta: named("odd")}, v1alpha1.ReasonCheckFailed)
	path := filepath.Join(s.t.TempDir(), "report.tar.gz")
	s.quintet("report", "--file="+path)
	file, err := os.Open(path)
	s.Must(err)
	defer file.Close()
	plain, err := gzip.NewReader(file)
	s.Must(err)
	files, archive := map[string]string{}, tar.NewReader(plain)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		content, err := io.ReadAll(archive)
		s.Must(err)
		files[strings.Replace(header.Name, s.Namespace, "ns", 1)] = string(content)
		for _, secret := range []string{"hunter2", s3test.SecretKey, "$HOME", "legacy-password"} {
			assert.NotContains(s.t, string(content), secret, header.Name)
		}
	}
	assert.Contains(s.t, files["quintet-report/resources/ns/User/inline.yaml"], "name: binding")
	assert.Contains(s.t, files["quintet-report/resources/ns/User/app.yaml"], "name: login")
	assert.Contains(s.t, files["quintet-report/events/ns.txt"], "Instance/db\tTimelineStarted")
	assert.Contains(s.t, files["quintet-report/pods/ns.txt"], "db-0\tRunning")
	assert.Contains(s.t, files["quintet-report/versions.txt"], "Kubernetes\tv1.")
}
