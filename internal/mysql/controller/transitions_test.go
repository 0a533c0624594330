package controller_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/netpolicy"
	"github.com/quintet-ops/quintet/test/harness/faults"
	"github.com/quintet-ops/quintet/test/harness/mysqltest"
	"github.com/quintet-ops/quintet/test/harness/s3test"
)

type (
	instance = *v1alpha1.Instance
	database = *v1alpha1.Database
	user     = *v1alpha1.User
	grant    = *v1alpha1.Grant
	store    = *v1alpha1.Store
	chat     = *v1alpha1.Chat
)

// field is the case that sets a field to each of the values in turn.
func field[T client.Object, V any](path, effect string, set func(T, V), values ...V) faults.Field[T] {
	f := faults.Field[T]{Path: path, Effect: effect}
	for _, value := range values {
		f.Values = append(f.Values, func(obj T) { set(obj, value) })
	}
	return f
}

func whole[T client.Object](f faults.Field[T]) faults.Field[T] {
	f.Whole = true
	return f
}

// oneWay is for a field whose absence means "as it is".
func oneWay[T client.Object](f faults.Field[T]) faults.Field[T] {
	f.OneWay = true
	return f
}

func notReady[T client.Object](reason string, f faults.Field[T]) faults.Field[T] {
	f.NotReady = reason
	return f
}

func ignoring[T client.Object](pattern string, f faults.Field[T]) faults.Field[T] {
	f.Ignore = []string{pattern}
	return f
}

func metadata(key string) v1alpha1.Metadata {
	return v1alpha1.Metadata{Labels: map[string]string{key: key}, Annotations: map[string]string{key: key}}
}

func emptyDir(name string) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}
}

const (
	podTemplate = `^StatefulSet/db\.spec\.template\.spec\.`
	// keptDatabases shows history, because no edit drops a database.
	keptDatabases  = `^mysql\.Databases`
	deletionTested = "shows only in a deletion: see TestDeletionDropsOnlyWhatThePolicySays"
	message        = `status\.message$`
	tenantsTested  = "needs a second namespace: see TestATenantIsServedOnlyWhileItIsAdmitted and TestASelectorFollowsTheLabelsOfNamespaces"
	movesTested    = "needs a second server: see TestAMoveToAnotherInstanceDropsTheAccountAndKeepsTheData"
)

func TestFaultsInInstanceTransitions(t *testing.T) {
	t.Parallel()
	issued := mysqltest.IssueCertificate(t, "db.example.org")
	faults.Transitions[instance]{
		Base: newInstance,
		Setup: func(r *faults.Run) {
			underFaults(r)
			r.Given(func() { r.Create(&corev1.Secret{ObjectMeta: named("issued"), Data: issued}) })
			for _, name := range []string{"a", "b"} {
				r.Must(client.IgnoreAlreadyExists(r.TryCreate(&schedulingv1.PriorityClass{ObjectMeta: named(name)})))
			}
		},
		Fields: []faults.Field[instance]{
			ignoring(keptDatabases, field("database", `^mysql\.Databases`, func(i instance, v string) { i.Spec.Database = v }, "a", "b")),
			oneWay(field("image", podTemplate+`containers.*image`, func(i instance, v string) { i.Spec.Image = v }, "mirror/mysql:8.4.2", "docker.io/library/mysql:8.4.6")),
			field("config", podTemplate+`containers.*args`, func(i instance, v string) { i.Spec.Config["back_log"] = option(v) }, "50"),
			field("storage.scratch", podTemplate+`volumes`, func(i instance, v string) {
				i.Spec.Storage.Scratch = &v1alpha1.Scratch{Size: *size(v), StorageClassName: new("rigid")}
			}, "1Gi"),
			ignoring(`volumeClaimTemplates.*storage$`, oneWay(field("storage.size", `^PersistentVolumeClaim/.*storage$`, func(i instance, v string) { i.Spec.Storage.Size = size(v) }, "20Gi", "30Gi"))),
			ignoring(`volumeClaimTemplates.*storageClassName$`, field("storage.storageClassName", `storageClassName$`, func(i instance, v string) { i.Spec.Storage.StorageClassName = &v }, "elastic")),
			field("imagePullSecrets", podTemplate+`imagePullSecrets`, func(i instance, v string) { i.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: v}} }, "a", "b"),
			field("serviceAccountName", podTemplate+`serviceAccountName`, func(i instance, v string) { i.Spec.ServiceAccountName = v }, "a", "b"),
			field("priorityClassName", podTemplate+`priorityClassName`, func(i instance, v string) { i.Spec.PriorityClassName = v }, "a", "b"),
			field("nodeSelector", podTemplate+`nodeSelector`, func(i instance, v string) { i.Spec.NodeSelector = map[string]string{v: v} }, "a", "b"),
			whole(field("tolerations", podTemplate+`tolerations`, func(i instance, v string) { i.Spec.Tolerations = []corev1.Toleration{{Key: v}} }, "a", "b")),
			whole(field("affinity", podTemplate+`affinity`, func(i instance, v string) {
				i.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: v}}}}
			}, "a", "b")),
			whole(field("resources", podTemplate+`containers.*resources`, func(i instance, v corev1.ResourceName) {
				i.Spec.Resources.Limits = corev1.ResourceList{v: *size("1Gi")}
			}, "memory", "ephemeral-storage")),
			whole(field("topologySpreadConstraints", podTemplate+`topologySpreadConstraints`, func(i instance, v string) {
				i.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{TopologyKey: v, MaxSkew: 1, WhenUnsatisfiable: corev1.ScheduleAnyway}}
			}, "a", "b")),
			field("podMetadata", `^Pod/db-0\.metadata\.labels\.[ab]$`, func(i instance, v string) { i.Spec.PodMetadata = metadata(v) }, "a", "b"),
			ignoring(`volumeClaimTemplates.*metadata`, field("storage.labels", `^PersistentVolumeClaim/.*labels\.[ab]$`, func(i instance, v string) { i.Spec.Storage.Labels = metadata(v).Labels }, "a", "b")),
			ignoring(`volumeClaimTemplates.*metadata`, field("storage.annotations", `^PersistentVolumeClaim/.*annotations\.[ab]$`, func(i instance, v string) {
				i.Spec.Storage.Annotations = metadata(v).Annotations
			}, "a", "b")),
			whole(field("env", podTemplate+`containers.*env`, func(i instance, v string) { i.Spec.Env = []corev1.EnvVar{{Name: v, Value: v}} }, "A", "B")),
			whole(field("volumes", podTemplate+`volumes`, func(i instance, v string) { i.Spec.Volumes = []corev1.Volume{emptyDir(v)} }, "a", "b")),
			whole(field("volumeMounts", podTemplate+`containers.*volumeMounts`, func(i instance, v string) {
				i.Spec.Volumes, i.Spec.VolumeMounts = []corev1.Volume{emptyDir("a")}, []corev1.VolumeMount{{Name: "a", MountPath: v}}
			}, "/a", "/b")),
			whole(field("sidecars", podTemplate+`(initC|c)ontainers`, func(i instance, v *corev1.ContainerRestartPolicy) {
				i.Spec.Sidecars = []corev1.Container{{Name: "shipper", Image: "shipper:1", RestartPolicy: v}}
			}, nil, new(corev1.ContainerRestartPolicyAlways))),
			whole(field("securityContext", podTemplate+`securityContext`, func(i instance, v *int64) {
				i.Spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: v, FSGroup: v}
			}, new(int64(1000680000)), nil)),
			field("service", `^Service/db-external\.spec\.type`, func(i instance, v v1alpha1.Service) { i.Spec.Service = &v }, v1alpha1.Service{Metadata: metadata("a")}, v1alpha1.Service{
				Metadata: metadata("b"), Type: corev1.ServiceTypeLoadBalancer, LoadBalancerClass: new("example.org/lb"), LoadBalancerSourceRanges: []string{"10.0.0.0/8"},
			}, v1alpha1.Service{Type: corev1.ServiceTypeNodePort, ExternalTrafficPolicy: corev1.ServiceExternalTrafficPolicyLocal}),
			whole(field("networkPolicy", `^NetworkPolicy/db-mysql\.spec`, func(i instance, v v1alpha1.NetworkPolicy) { i.Spec.NetworkPolicy = &v }, v1alpha1.NetworkPolicy{},
				v1alpha1.NetworkPolicy{ClientsFrom: netpolicy.Pods(metadata("a").Labels)}, v1alpha1.NetworkPolicy{MetricsFrom: netpolicy.Pods(metadata("b").Labels)})),
			notReady("one Secret is absent", field("tls", message, func(i instance, v string) { i.Spec.TLS = &v1alpha1.TLS{SecretName: v} }, "absent", "issued")),
			// A server that was stopped from the start has no volume, and has never said what it is.
			ignoring(`^(PersistentVolumeClaim/|mysql|Instance/db\.(status\.(applied|image|version)|metadata\.annotations))`,
				field("stopped", `^StatefulSet/db\.spec\.replicas`, func(i instance, v bool) { i.Spec.Stopped = v }, true)),
			field("exporter.enabled", podTemplate+`containers`, func(i instance, v bool) { i.Spec.Exporter.Enabled = &v }, false, true),
			field("exporter.image", podTemplate+`containers.*image`, func(i instance, v string) { i.Spec.Exporter.Image = v }, "exporter:1", mysqltest.MissingImage),
			whole(field("exporter.resources", podTemplate+`containers.*resources`, func(i instance, v string) {
				i.Spec.Exporter.Resources = &corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": *size(v)}}
			}, "1Gi", "2Gi")),
			field("backupSchedule", `status\.(schedules|conditions)`, func(i instance, v string) {
				i.Spec.BackupSchedule = v1alpha1.BackupSchedule{Store: "a", Schedule: v, Keep: 3, Compression: v1alpha1.CompressionZstd, Method: v1alpha1.MethodDump, Verify: true}
			}, "@every 24h", "never", "@every 48h"),
			whole(field("agentResources", podTemplate+`containers.*resources`, func(i instance, v string) {
				i.Spec.AgentResources = &corev1.ResourceRequirements{Limits: corev1.ResourceList{"memory": *size(v)}}
			}, "1Gi", "2Gi")),
			field("maintenanceSchedule", `status\.(schedules|conditions)`, func(i instance, v int) {
				i.Spec.MaintenanceSchedule = v1alpha1.MaintenanceSchedule{Schedule: "@every 24h", Duration: v}
			}, 30, -1),
		},
		Exempt: map[string]string{
			"restore":                 "a new Instance loads it and one with data does not: see TestFaultsOfARestore",
			"archive":                 "needs a bucket, and names its timelines at random: see the scenario archive",
			"replicas":                "needs three servers: see TestAServerFromTheLastReleaseScalesToThreeAndBack",
			"failoverDelay":           "shows only in a failover: see TestSlowAGroupReplacesItsPrimary",
			"service.nodePort":        "the runs of a case share an API server, which gives a port out once: see TestTheExtraServiceHasItsPortOnTheNodes",
			"allowedNamespaces":       tenantsTested,
			"allowedGlobalPrivileges": "shows only in a User: see TestGlobalPrivilegesAndRolesFollowTheSpecAndTheInstance",
		},
		Bad: map[string]func(instance){
			"missing-image":  func(i instance) { i.Spec.Image = mysqltest.MissingImage },
			"unknown-option": func(i instance) { i.Spec.Config["no_such_option"] = option("1") },
			"refused-option": func(i instance) { i.Spec.Config["datadir"] = option(`"/"`) },
			"other-class":    func(i instance) { i.Spec.Storage.StorageClassName = new("rigid") },
			"missing-volume": func(i instance) {
				i.Spec.Volumes = []corev1.Volume{{Name: "a", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "typo"}}}}
			},
			"invalid-pod": func(i instance) { i.Spec.NodeSelector = map[string]string{"not a key": ""} },
		},
	}.Test(t, harness)
}

func TestFaultsInDatabaseTransitions(t *testing.T) {
	t.Parallel()
	faults.Transitions[database]{
		Base: func() database { return newDatabase("shop") },
		Setup: func(r *faults.Run) {
			underFaults(r)
			r.Given(func() { r.Create(newInstance()) })
		},
		Fields: []faults.Field[database]{
			ignoring(keptDatabases, field("name", `^mysql\.Databases`, func(d database, v string) { d.Spec.Name = v }, "kept")),
			oneWay(field("characterSet", `^mysql\.Databases`, func(d database, v string) { d.Spec.CharacterSet = v }, "latin1", "ascii")),
			oneWay(field("collation", `^mysql\.Databases`, func(d database, v string) { d.Spec.Collation = v }, "utf8mb4_bin", "latin1_bin")),
		},
		Exempt: map[string]string{"instance": movesTested, "instanceNamespace": tenantsTested, "deletionPolicy": deletionTested},
		Bad: map[string]func(database){
			"reserved-name":     func(d database) { d.Spec.Name = "mysql" },
			"unknown-collation": func(d database) { d.Spec.Collation = "klingon" },
			"missing-instance":  func(d database) { d.Spec.Instance = "typo" },
		},
	}.Test(t, harness)
}

func TestFaultsInUserTransitions(t *testing.T) {
	t.Parallel()
	from := func(u user, source *v1alpha1.PasswordSource) { u.Spec.Password, u.Spec.PasswordFrom = "", source }
	faults.Transitions[user]{
		Base: func() user { return newUser("app") },
		Setup: func(r *faults.Run) {
			s := underFaults(r)
			r.Observe("passwords", func() (any, error) {
				valid := map[string]bool{}
				for _, password := range []string{"first", "second", "third"} {
					valid[password] = s.as("app", password) == nil
				}
				return valid, nil
			})
			r.Observe("global", func() (any, error) {
				if s.server() == nil {
					return nil, nil // There is nothing to observe yet.
				}
				return s.server().Admin(r.T.Context(), `SELECT CAST(privilege_type AS BINARY) FROM information_schema.user_privileges WHERE grantee LIKE '_app_@%'
					UNION ALL SELECT default_role_user FROM mysql.default_roles WHERE user = 'app' ORDER BY 1`)
			})
			r.Given(func() {
				r.Create(newInstance(), newPasswordSecret("a", "second"), newPasswordSecret("b", "third"),
					&corev1.ConfigMap{ObjectMeta: named("a"), Data: map[string]string{"password": "first"}}, newDatabase("a"), newDatabase("b"))
			}, s.hasDatabases("a", "b"))
			r.Given(func() { s.admin("CREATE ROLE a, b") })
		},
		Fields: []faults.Field[user]{
			field("username", `^mysql\.Accounts`, func(u user, v string) { u.Spec.Username = v }, "other"),
			field("host", `^mysql\.Accounts`, func(u user, v string) { u.Spec.Host = v }, "127.%", "Example.ORG"),
			field("password", `^passwords`, func(u user, v string) { u.Spec.Password = v }, "second"),
			whole(field("passwordFrom", `^passwords`, from, fromSecret("a"), fromSecret("b"), fromConfigMap("a"))),
			field("maxConnections", `^mysql\.Accounts`, func(u user, v int32) { u.Spec.MaxConnections = v }, 10, 20),
			field("requireTLS", `^mysql\.Accounts`, func(u user, v bool) { u.Spec.RequireTLS = v }, true),
			field("connectionSecret", `^Secret/`, func(u user, v string) { u.Spec.ConnectionSecret = &v1alpha1.ConnectionSecret{Name: v} }, "one", "two"),
			field("connectionSecret.database", `^Secret/app\.data\.uri`, func(u user, v string) {
				u.Spec.ConnectionSecret = &v1alpha1.ConnectionSecret{Name: "app", Database: v}
			}, "a", "b"),
			field("connectionSecret.labels", `^Secret/app\.metadata\.labels`, func(u user, v string) {
				u.Spec.ConnectionSecret = &v1alpha1.ConnectionSecret{Name: "app", Labels: map[string]string{v: v}}
			}, "a", "b"),
			field("connectionSecret.annotations", `^Secret/app\.metadata\.annotations`, func(u user, v string) {
				u.Spec.ConnectionSecret = &v1alpha1.ConnectionSecret{Name: "app", Annotations: map[string]string{v: v}}
			}, "a", "b"),
			field("connectionSecret.templates", `^Secret/app\.data\.[ab]$`, func(u user, v string) {
				u.Spec.ConnectionSecret = &v1alpha1.ConnectionSecret{Name: "app", Templates: map[string]string{v: "${username}"}}
			}, "a", "b"),
			oneWay(field("globalPrivileges", `^global`, func(u user, v []v1alpha1.GlobalPrivilege) { u.Spec.GlobalPrivileges = v },
				[]v1alpha1.GlobalPrivilege{"PROCESS"}, []v1alpha1.GlobalPrivilege{"RELOAD"}, []v1alpha1.GlobalPrivilege{})),
			oneWay(field("roles", `^global`, func(u user, v []string) { u.Spec.Roles = v }, []string{"a"}, []string{"b"}, []string{})),
		},
		Exempt: map[string]string{
			"instance": movesTested, "instanceNamespace": tenantsTested, "deletionPolicy": deletionTested,
			"authenticationPlugin": "8.4 loads only one of them: see TestSmokeAPluginIsSetIfTheServerHasIt",
			"passwordGracePeriod":  "shows only in a rotation: see TestThePreviousPasswordEndsOnTime",
		},
		Bad: map[string]func(user){
			"reserved-name":    func(u user) { u.Spec.Username = "root" },
			"root-privilege":   func(u user) { u.Spec.GlobalPrivileges = []v1alpha1.GlobalPrivilege{"SUPER"} },
			"missing-secret":   func(u user) { from(u, fromSecret("typo")) },
			"foreign-secret":   func(u user) { u.Spec.ConnectionSecret = &v1alpha1.ConnectionSecret{Name: "a"} },
			"missing-instance": func(u user) { u.Spec.Instance = "typo" },
		},
	}.Test(t, harness)
}

func TestFaultsInGrantTransitions(t *testing.T) {
	t.Parallel()
	faults.Transitions[grant]{
		Base: func() grant { return newGrant("grant") },
		Setup: func(r *faults.Run) {
			s := underFaults(r)
			r.Given(func() {
				r.Create(newInstance(), newUser("app"), newUser("other"), newDatabase("shop"), newDatabase("kept"))
			}, s.hasDatabases("kept", "shop"))
			r.Given(func() {
				s.admin("CREATE TABLE shop.a (i INT)", "CREATE TABLE shop.b (i INT)", "CREATE TABLE shop.c (i INT)")
			})
		},
		Fields: []faults.Field[grant]{
			field("user", `^mysql\.Rights`, func(g grant, v string) { g.Spec.User = v }, "other"),
			field("database", `^mysql\.Rights`, func(g grant, v string) { g.Spec.Database = v }, "kept"),
			field("accessMode", `^mysql\.Rights`, func(g grant, v v1alpha1.AccessMode) { g.Spec.AccessMode = v }, v1alpha1.AccessModeReadOnly),
			field("privileges", `^mysql\.Rights`, func(g grant, v []string) { g.Spec.AccessMode, g.Spec.Privileges = "", v }, []string{"SELECT", "INSERT"}, []string{"INSERT", "DROP"}),
			field("tables", `^mysql\.Rights`, func(g grant, v []string) { g.Spec.Tables = v }, []string{"a", "b"}, []string{"b", "c"}),
		},
		Bad: map[string]func(grant){
			"missing-user":  func(g grant) { g.Spec.User = "typo" },
			"invalid-table": func(g grant) { g.Spec.Tables = []string{"a "} },
			"no-rights":     func(g grant) { g.Spec.AccessMode = "" },
		},
	}.Test(t, harness)
}

func TestFaultsInStoreTransitions(t *testing.T) {
	t.Parallel()
	folder := s3.Folder(t)
	faults.Transitions[store]{
		Base: func() store { return newStore(folder) },
		Setup: func(r *faults.Run) {
			r.Given(func() { r.Create(newPasswordSecret("right", s3test.SecretKey)) })
		},
		Fields: []faults.Field[store]{
			field("backend", message, func(s store, v v1alpha1.Backend) { s.Spec.Backend = v }, v1alpha1.BackendBlackhole, v1alpha1.BackendS3),
			notReady("no bucket has this name", field("bucket", message, func(s store, v string) { s.Spec.Bucket = v }, "a/b")),
			notReady("it is no URL", field("endpoint", message, func(s store, v string) { s.Spec.Endpoint = v }, "ftp://127.0.0.1")),
			notReady("it is no certificate", field("caBundle", message, func(s store, v string) { s.Spec.CABundle = v }, "not PEM")),
			notReady("its Secret holds no identity", whole(field("encryption", message, func(s store, v string) {
				s.Spec.Encryption = &v1alpha1.Encryption{SecretKeyRef: *fromSecret(v).SecretKeyRef}
			}, "right"))),
			field("podIdentity", message, func(s store, v bool) { s.Spec.PodIdentity, s.Spec.Envs = v, nil }, true),
			notReady("one Secret is absent", whole(field("envs", message, func(s store, v string) { s.Spec.Envs[1] = envFrom("AWS_SECRET_ACCESS_KEY", fromSecret(v)) }, "absent", "right"))),
		},
		Exempt: map[string]string{
			"prefix":    "shows only in the bucket: see TestAStoreIsCheckedUnderItsPrefixAfterEachChangeAndOnlyThen",
			"pathStyle": "an endpoint that is an IP address is always reached by path",
		},
		Bad: map[string]func(store){"wrong-key": func(s store) { s.Spec.Envs[1].Value = "wrong" }},
	}.Test(t, harness)
}

func TestFaultsInChatTransitions(t *testing.T) {
	t.Parallel()
	faults.Transitions[chat]{
		Base: newChat,
		Setup: func(r *faults.Run) {
			r.Launch.Args = []string{newSlack(r.T).flag()}
			// A Chat that fails remembers the channel that it has greeted.
			r.Ignore(`^Chat/chat\.(status\.(channelID|checkedVersion)|metadata\.annotations\.quintet\.dev/applied$)`)
			r.Given(func() {
				r.Create(newPasswordSecret("a", "xoxb-1"), &corev1.ConfigMap{ObjectMeta: named("a"), Data: map[string]string{"password": "xoxb-1"}})
			})
		},
		Fields: []faults.Field[chat]{
			field("slack.channel", message, func(c chat, v string) { c.Spec.Slack.Channel = v }, "general", "C1"),
			notReady("Slack refuses one token", field("slack.token", message, func(c chat, v string) { c.Spec.Slack.Token = v }, "wrong", "xoxb-1\n")),
			notReady("one Secret is absent", whole(field("slack.tokenFrom", message, func(c chat, v *v1alpha1.PasswordSource) {
				c.Spec.Slack.Token, c.Spec.Slack.TokenFrom = "", v
			}, fromSecret("absent"), fromSecret("a"), fromConfigMap("absent"), fromConfigMap("a")))),
		},
		Bad: map[string]func(chat){
			"wrong-token":     func(c chat) { c.Spec.Slack.Token = "wrong" },
			"missing-channel": func(c chat) { c.Spec.Slack.Channel = "typo" },
		},
	}.Test(t, harness)
}
