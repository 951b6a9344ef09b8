// Package closedloop has only tests. They run the real provider, loop and
// decision with default flags on a fake clock, between a simulated Deployment
// and the Datadog stand-in, and judge the replica counts that come of it.
package closedloop
