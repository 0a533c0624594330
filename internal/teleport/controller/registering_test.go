package controller_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	teleportv1 "github.com/quintet-ops/quintet/pkg/apis/teleport/v1"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
	"github.com/quintet-ops/quintet/test/harness/teleporttest"
	"github.com/quintet-ops/quintet/test/harness/teleporttest/standin"
)

func TestExamplesRegisterWithTheDocumentedIdentity(t *testing.T) {
	t.Parallel()
	r := newRig(t, teleporttest.Start(t, lagging))
	r.launch("--enable-roles", "--tctl-config=", "--identity-file="+r.teleport.Identity("1h"))
	r.Run("apply", "--filename", operatortest.Root("examples", "teleport"))
	r.WaitReason(resource("node-token"), teleportv1.ReasonSecretUnavailable)
	r.Run("create", "secret", "generic", "node-token", "--from-literal=token=the-users-own")
	r.Run("annotate", "secret", "node-token", "resources.teleport.dev/allow-lookup-from-cr=node-token")
	r.Run("wait", "--for=condition=Ready", "--timeout=2m", "teleport", "--all")
	r.teleport.WaitFor("user/alice", `"roles":["developers"]`)
	r.teleport.WaitFor("github/github", `"client_secret":"replace-me"`)
	r.teleport.WaitFor("token/the-users-own", `"roles":["Node"]`)
	r.teleport.WaitFor("role/on-call", `"max_session_ttl":"8h0m0s"`)
	assert.NotContains(t, r.teleport.WaitFor("role/on-call", ""), "*", "the example names no wildcard")
	assert.Regexp(t, `CONDITION +REASON +AGE\non-call +Registered +Registered`, r.Run("get", "roles.teleport.gravitational.com"))
	assert.NotContains(t, r.Run("get", "teleport", "--output=yaml"), "ignoredFields")
	r.running.RequireRest()

	r.Run("delete", "--timeout=2m", "--filename", operatortest.Root("examples", "teleport"))
	for _, ref := range []string{"user/alice", "role/developers", "github/github", "token/the-users-own", "role/on-call"} {
		require.NoError(t, r.teleport.Absent(ref))
	}
	r.Run("apply", "--filename", operatortest.Root("examples", "teleport", "setup", "sidecar.yaml"))
	setup, err := filepath.Glob(operatortest.Root("examples", "teleport", "*", "*"))
	require.NoError(t, err)
	assert.Len(t, setup, 3, "each file under setup/ needs a test; operator-bot.tctl has its own")
}

func TestStatusIsStoredAndMovesOnlyOnATransition(t *testing.T) {
	r := start(t)
	obj, github := r.register("team", user("alice", "dev"), role("dev", "a")), connector("login")
	assert.Equal(t, "Registered", obj.Status.Condition)
	assert.Empty(t, obj.Status.Reason)
	assert.Equal(t, []string{teleportv1.Finalizer}, obj.Finalizers)
	require.Len(t, obj.Status.Resources, 2)
	assert.Equal(t, "dev", obj.Status.Resources[0].Name)
	r.teleport.WaitFor("role/dev", `"teleport.gravitational.com/owner":"default/`+r.Namespace+`/TeleportResource/team"`)

	r.Create(github)
	r.WaitReady(github)
	since := github.Status.LastTransitionTime
	r.resync()
	r.Edit(github, func() { github.Spec.Display = "Renamed" })
	r.WaitReady(github)
	assert.Equal(t, since, github.Status.LastTransitionTime)
	r.running.RequireRest()
}

func TestInvalidDataWritesNothing(t *testing.T) {
	r := start(t, "--allowed-kinds=*")
	for i, c := range [][2]string{
		{"kind: role\n  version: [", "line 7: broken YAML"},
		{role("team/b", "a"), `role "team/b" has a slash`},
		{role("fine", "again"), "declared in line 1 already"},
	} {
		obj := resource(fmt.Sprint("bad-", i), role("fine", "a"), c[0])
		r.Create(obj)
		r.WaitReason(obj, teleportv1.ReasonInvalidSpec, c[1])
		assert.Equal(t, "Failed", obj.Status.Condition)
		assert.Contains(t, obj.Status.Reason, c[1])
		assert.Empty(t, obj.Finalizers)
	}
	unknown := resource("unknown", role("fine", "a"), document("nope", "v1", "x", "{}"))
	r.Create(unknown)
	r.WaitReason(unknown, teleportv1.ReasonRejected, `unsupported resource: "nope"`)
	assert.Zero(t, r.runs("create"))
}

func TestARefusalIsExplainedAndTheOtherDocumentsAreTracked(t *testing.T) {
	r := start(t)
	obj := resource("mixed", role("first", "a"), document("role", "v99", "second", "{}"), role("third", "a"))
	r.Create(obj)
	r.WaitReason(obj, teleportv1.ReasonRejected)
	assert.Equal(t, `write role "second": role version "v99" is not supported`, obj.Status.Reason)
	assert.Len(t, obj.Status.Resources, 3)
	r.requireRole("third", "a")
	r.running.RequireRest()

	r.resync()
	assert.Equal(t, 1, r.runs("create"), "a resync tries again, since the server may have changed")
	r.deleteAndWait(obj)
	require.NoError(t, r.teleport.Absent("role/first"))
	require.NoError(t, r.teleport.Absent("role/third"))
}

func TestAUserWaitsForItsRole(t *testing.T) {
	r := start(t)
	alice := resource("alice", user("alice", "dev"))
	r.Create(alice)
	r.WaitReason(alice, teleportv1.ReasonRoleMissing, "role dev is not found")
	r.running.RequireRest()
	r.register("dev", role("dev", "a"))
	r.WaitReady(alice)
}

func TestAnEditedNameOrKindRemovesTheOldResource(t *testing.T) {
	r := start(t)
	obj := r.register("one", role("old", "a"), user("alice", "old"))
	r.setData(obj, role("new", "a"), user("alice", "new"))
	r.WaitReady(obj)
	require.NoError(t, r.teleport.Absent("role/old"))

	r.setData(obj, document("app", "v3", "new", "{uri: 'http://127.0.0.1:1'}"))
	r.WaitReady(obj)
	require.NoError(t, r.teleport.Absent("role/new"))
	require.NoError(t, r.teleport.Absent("user/alice"))
	assert.Len(t, obj.Status.Resources, 1)
}

func TestMendingAnAliasForAKindKeepsTheResource(t *testing.T) {
	r := start(t, "--allowed-kinds=*")
	obj := resource("typo", strings.Replace(role("dev", "a"), "role", "roles", 1))
	r.Create(obj)
	r.WaitReason(obj, teleportv1.ReasonRejected, `"roles" is not supported`)
	r.clock.skip(time.Minute)
	r.setData(obj, role("dev", "a"))
	r.WaitReady(obj)
	r.requireRole("dev", "a")
	assert.Zero(t, r.runs("rm"))
}

func TestKindsThatCanLockEveryoneOutNeedAFlag(t *testing.T) {
	r := start(t)
	for _, kind := range []string{"cert_authority", "trusted_cluster", "cluster_auth_preference", "network_restrictions"} {
		obj := resource(strings.ReplaceAll(kind, "_", "-"), role("fine", "a"), document(kind, "v2", "x", "{type: host}"))
		r.Create(obj)
		r.WaitReason(obj, teleportv1.ReasonKindNotAllowed, "can lock everyone out", "--allowed-kinds=default,"+kind)
	}
	unknown := resource("unknown", document("client_ip_restriction", "v1", "x", "{allowed_cidrs: []}"))
	r.Create(unknown)
	r.WaitReason(unknown, teleportv1.ReasonKindNotAllowed, "--allowed-kinds=default,client_ip_restriction")
	assert.Zero(t, r.runs(""))
}

func TestAllowedKindsCanAlsoNarrow(t *testing.T) {
	r := start(t, "--allowed-kinds=role")
	r.register("role", role("dev", "a"))
	github := connector("login")
	r.Create(github)
	r.WaitReason(github, teleportv1.ReasonKindNotAllowed, "--allowed-kinds=role,github")
}

func TestRoleObjectsAreOptIn(t *testing.T) {
	r := start(t)
	obj := typedRole("typed")
	r.Create(obj)
	r.WaitReason(obj, teleportv1.ReasonRolesDisabled, "--enable-roles")
	assert.Empty(t, obj.Finalizers)
	assert.Zero(t, r.runs(""))

	r.running.Stop()
	r.launch("--enable-roles")
	r.WaitReady(obj)
	r.requireRole("typed", "typed")
}

func TestTheOlderFormOfAConnectorShowsTeleportsAdvice(t *testing.T) {
	r := start(t)
	github := connector("older")
	github.Spec.TeamsToRoles = nil
	github.Spec.TeamsToLogins = []teleportv1.TeamLogins{{Organization: "o", Team: "t", Logins: []string{"access"}, KubernetesGroups: []string{"g"}}}
	r.Create(github)
	r.WaitReason(github, teleportv1.ReasonRejected, "since 6.0 teleport uses teams_to_logins to reference a role")
	r.Edit(github, func() { github.Spec.TeamsToLogins[0].KubernetesGroups = nil })
	r.WaitReady(github)
}

func TestWhatHasExpiredIsReportedAndNotRecreated(t *testing.T) {
	r := start(t)
	expires := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	obj := r.register("brief", token("brief-token, expires: "+expires))
	r.running.Reset()
	r.resync()
	r.WaitReason(obj, teleportv1.ReasonExpired, "expired at "+expires)
	assert.Zero(t, r.runs("create"))
	assert.Empty(t, obj.Finalizers)
	require.NoError(t, r.teleport.Absent("token/brief-token"))
	r.running.RequireRest()
}

func TestARenamedTrustedClusterIsFollowed(t *testing.T) {
	r := startWithStandIn(t, "--allowed-kinds=*")
	obj := r.register("root", document("trusted_cluster", "v2", "declared", "{enabled: true}"))
	assert.Equal(t, standin.RemoteClusterName, obj.Status.Resources[0].RenamedTo)
	r.resync()
	r.running.RequireRest()

	r.setData(obj, document("trusted_cluster", "v2", standin.RemoteClusterName, "{enabled: true}"))
	r.WaitFor(obj, func() bool { r.clock.skip(time.Second); return obj.Status.ObservedGeneration == 2 })
	r.WaitReady(obj)
	assert.Zero(t, r.runs("rm"))
	r.deleteAndWait(obj)
	require.NoError(t, r.teleport.Absent("trusted_cluster/"+standin.RemoteClusterName))
}

func TestAKindThatKeepsItsFirstLabelsCanBeUpdated(t *testing.T) {
	r := start(t)
	integration := func(role string) string {
		return document("integration", "v1", "aws", "{aws_oidc: {role_arn: 'arn:aws:iam::123456789012:role/"+role+"'}}") + "\nsub_kind: aws-oidc"
	}
	obj := r.register("aws", integration("first"))
	r.setData(obj, integration("second"))
	r.teleport.WaitFor("integration/aws", "role/second")
	r.clock.skip(time.Minute)
	r.WaitReady(obj)
	r.resync()
	r.running.RequireRest()

	r.setData(obj, strings.Replace(integration("second"), "name: aws", "name: aws, labels: {env: prod}", 1))
	r.waitSkipping(obj, teleportv1.ReasonNotApplied, "metadata.labels.env")
}

func TestOnlyTheServedNamespacesAreTouched(t *testing.T) {
	r := start(t)
	elsewhere := resource("elsewhere", role("elsewhere", "a"))
	suite.User(t).Create(elsewhere)
	r.register("here", role("here", "a"))
	r.Get(elsewhere)
	assert.Empty(t, elsewhere.Status.Conditions)
	require.NoError(t, r.teleport.Absent("role/elsewhere"))
}

func TestSlowManyRolesShareFewRuns(t *testing.T) {
	const count = 100
	r := newRig(t, teleporttest.Start(t, standin.Config{Lag: standin.TypicalLag}))
	for i := range count {
		r.Create(resource(fmt.Sprint("role-", i), role(fmt.Sprint("role-", i), "a")))
	}
	bad := resource("role-50-bad", document("role", "v99", "bad", "{}"))
	r.Create(bad)
	r.launch()
	r.WaitReason(bad, teleportv1.ReasonRejected)
	r.deleteAndWait(bad)
	for i := range count {
		r.WaitReady(resource(fmt.Sprint("role-", i)))
	}
	t.Logf("%d roles took %d runs, %d of them writes", count, r.runs(""), r.runs("create"))
	assert.LessOrEqual(t, r.runs(""), count/2)

	r.running.Reset()
	r.resync()
	assert.Equal(t, 2, r.runs(""), "the listing and the server's version")
	assert.Empty(t, r.running.Writes())
}
