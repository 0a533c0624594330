//go:build e2e

// Package mysql sets up the chart, for the tests on a node.
package mysql

import "github.com/quintet-ops/quintet/test/e2e"

// Release is the chart with the test images of the server and the exporter, and with further values.
func Release(name string, values ...string) e2e.Release {
	return e2e.Release{Chart: "mysql-operator", Name: name, Values: append([]string{
		"mysqlImage=" + e2e.Image("mysql"), "exporterImage=" + e2e.Image("mysqld-exporter"), "leaderElection.retryPeriod=1s",
	}, values...)}
}
