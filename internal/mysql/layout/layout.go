// Package layout names what the operator and the agent agree on inside a MySQL pod. Running pods keep their
// agent across upgrades of the operator, so none of it may change.
package layout

// Ports of the pod.
const (
	MySQLPort        = 3306
	AgentPort        = 7306
	AgentMetricsPort = 7307
	ExporterPort     = 9104
	// ExporterLoopbackPort is where the exporter listens if the agent serves ExporterPort for it.
	ExporterLoopbackPort = 9105
	// AdminPort is MySQL's administrative interface, which listens on the loopback address alone.
	AdminPort = 33062
)

// The accounts that every server has, at the host localhost. The agent's also exists at 127.0.0.1.
const (
	RootUser     = "root"
	AgentUser    = "quintet_agent"
	ExporterUser = "exporter"
)

// ReplicationUser is the account, at any host, with which the members of a group reach each other.
const ReplicationUser = "quintet_replication"

// Files of the secrets directory. All but the exporter's password have the same key in their Secret.
const (
	RootPassword     = "root-password"
	AgentPassword    = "agent-password"
	ExporterPassword = "exporter-password"
	// ReplicationPassword is only given to the members of a group.
	ReplicationPassword = "replication-password"
	CACertificate       = "ca.crt"
	Certificate         = "tls.crt"
	Key                 = "tls.key"
	// These are MySQL's, and may be the user's. The three above are the agent's, and MySQL's too in a pod that lacks these.
	ServerCA          = "server-ca.crt"
	ServerCertificate = "server.crt"
	ServerKey         = "server.key"
)

// OperatorName is the common name of the only client certificate that may call the agent's service.
const OperatorName = "mysql-operator"

// StateDirectory is where the containers mount the memory volume that they share.
const StateDirectory = "/quintet/state"

// TrialResult is the file of the state directory in which a trial leaves the version that it started.
const TrialResult = "trial-result"

// MemberVolume begins the failure of a single server whose volume is that of a member of a group.
const MemberVolume = "the volume is one of three replicas"

// AgentWindowBytes is the flow-control window at both ends of a connection to the agent. Without a fixed one, gRPC
// follows each message with a ping to estimate the bandwidth.
const AgentWindowBytes = 4 << 20
