package main

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
)

func TestExplain(t *testing.T) {
	term := newTerminalOn(t, "explained.yaml")
	for _, arguments := range []string{"web", "web --history", "wpa/search", "search --history", "hpa/worker", "failing", "failing -o json", "lost", "lost -o yaml", "--help"} {
		term.run("explain " + arguments)
	}
}

func TestExplainHistory(t *testing.T) {
	term := newTerminalOn(t, "explained.yaml")
	for _, arguments := range []string{"--history", "--at 03:10", "--at 02:00", "--at 06:00", "--at 2027-02-20", "--since 6h", "--since 5m", "--at 03:10 --since 30d", "--at 02:00 -o yaml"} {
		term.run("explain hpa:night " + arguments)
	}
}

func TestExplainNextMove(t *testing.T) {
	term := newTerminalOn(t, "explained.yaml")
	for _, name := range []string{"trial", "paused", "idle", "asleep", "hpa:over"} {
		term.run("explain " + name)
	}
}

func TestExplainRefusals(t *testing.T) {
	term := newTerminalOn(t, "explained.yaml")
	for _, arguments := range []string{"", "shop/web", "worker", "hpa:web", "unwatched", "web -n other", "web --at noon", "web --at 2027-03-02", "web --at 03:10 --since 2027-03-01T04:00Z"} {
		term.run("explain " + arguments)
	}
	term.forbid("get", "recommendations", "secret")
	term.run("explain web -n secret")
	term.discovery.Resources = nil
	term.run("explain absent")
	term.client.PrependReactor("get", "recommendations", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewServiceUnavailable("the server is currently unable to handle the request")
	})
	term.run("explain web")
}
