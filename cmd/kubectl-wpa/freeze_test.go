package main

import (
	"strings"
	"testing"
	"time"
)

func TestFreeze(t *testing.T) {
	term := newTerminal(t)
	term.run("freeze")
	term.run("freeze -o json")
	term.run("freeze --for 4h --reason", "checkout outage")
	term.clock.SetTime(term.clock.Now().Add(time.Hour))
	term.run("freeze")
	term.run("freeze --for 30m --reason deploy")
	term.run("freeze --for 1h --reason rollback -o yaml")
	term.clock.SetTime(term.clock.Now().Add(time.Hour))
	term.run("freeze")
	term.run("freeze --lift")
	term.run("freeze --lift")

	term.run("freeze --tidemark-namespace damaged")
	term.run("freeze --tidemark-namespace damaged --for 1h --reason mended")
	term.run("freeze --tidemark-namespace damaged -o json")
}

func TestFreezeCountsTheHPAsThatItDoesNotReach(t *testing.T) {
	term := newTerminalOn(t, "policies.yaml")
	term.run("freeze --tidemark-namespace tidemark --for 1h --reason outage")
	term.run("freeze --tidemark-namespace tidemark -o yaml")
	term.forbid("list", "horizontalpodautoscalers", "")
	term.run("freeze --tidemark-namespace tidemark --for 2h --reason outage")
}

func TestFreezeRefusals(t *testing.T) {
	term := newTerminal(t)
	term.run("freeze --for 2h")
	term.run("freeze --reason outage")
	term.run("freeze --for 2d --reason outage")
	term.run("freeze --for -1h --reason outage")
	term.run("freeze --for 721h --reason outage")
	term.run("freeze --for 2h --reason checkout outage")
	term.run("freeze --for 2h --reason", "two\nlines")
	term.run("freeze --for 2h --reason", strings.Repeat("x", 201))
	term.run("freeze --for 2h --reason outage -n shop")
	term.run("freeze --lift --for 2h")
	term.run("freeze -o wide")

	term.forbid("create", "configmaps", "autoscaling")
	term.run("freeze --for 2h --reason outage")
	term.forbid("get", "apiservices", "")
	term.run("freeze")
}
