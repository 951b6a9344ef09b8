package placement

import (
	"fmt"
	"strings"
	"testing"
)

type texts = []string

type byNode = map[string]string

// expect takes "REPLICAS LIMIT [GAPS]" for each scene. Admission, the gap of every template, is left out.
func expect(t *testing.T, cases map[string]scene) {
	for title, scene := range cases {
		room := RoomFor(scene.build(t))
		got := fmt.Sprint(room.Replicas, " ", room.LimitedBy)
		if !room.Known {
			got = "unknown"
		}
		for _, gap := range room.NotModelled {
			if name, _, _ := strings.Cut(gap, ":"); name != "Admission" {
				got += " " + name
			}
		}
		if _, want, _ := strings.Cut(title, " = "); got != want {
			t.Errorf("%s: got %s (%s)", title, got, room.Message)
		}
	}
}

func TestResources(t *testing.T) {
	const sidecar = "{restartPolicy: Always, resources: {requests: {cpu: 200m}}}"
	expect(t, map[string]scene{
		"no requests = 16 PodSlots":              {},
		"requests = 12 CPU":                      {template: cpu("300m")},
		"limits stand in = 8 Memory":             {template: "containers: [{resources: {limits: {memory: 400Mi}}}]"},
		"a request of zero stays = 16 PodSlots":  {template: "containers: [{resources: {requests: {cpu: 0}, limits: {cpu: 1}}}]"},
		"the largest init container = 4 CPU":     {template: cpu("100m") + ", initContainers: [{resources: {requests: {cpu: 600m}}}]"},
		"a sidecar adds = 8 CPU":                 {template: cpu("200m") + ", initContainers: [" + sidecar + "]"},
		"also to a later init container = 4 CPU": {template: "initContainers: [" + sidecar + ", {resources: {requests: {cpu: 400m}}}]"},
		"overhead = 8 CPU":                       {template: cpu("200m") + ", overhead: {cpu: 200m}"},
		"pod-level requests win = 8 CPU":         {template: cpu("100m") + ", resources: {requests: {cpu: 500m}}"},
		"pod-level limits stand in = 8 CPU":      {template: "resources: {limits: {cpu: 500m}}"},
		"but after containers' = 12 CPU":         {template: cpu("300m") + ", resources: {limits: {cpu: 1}}"},
		"extended = 2 ExtendedResource": {
			template: "containers: [{resources: {limits: {a.io/gpu: 1}}}]", nodes: byNode{"x": "status: {allocatable: {a.io/gpu: 2}}"},
		},
		"terminating pods hold room, and are no replicas = 4 CPU": {
			template: cpu("600m"), pods: texts{"a1 app=web own terminating |" + cpu("600m"), "x app=web own |" + cpu("100m")},
		},
		"an overfull node takes what asks for none = 15 PodSlots": {pods: texts{"x app=db |" + cpu("2")}},
		"huge requests do not wrap = 3 CPU": {
			template: cpu("1"), pods: texts{"x app=db |" + cpu("8E"), "x app=db |" + cpu("8E"), "x app=db |" + cpu("8E")},
		},
	})
}

func TestNodesAndPorts(t *testing.T) {
	taint := func(effect string) byNode { return byNode{"*": "spec: {taints: [{key: k, effect: " + effect + "}]}"} }
	port := func(more string) string { return "containers: [{ports: [{hostPort: 80, " + more + "}]}]" }
	expect(t, map[string]scene{
		"selector = 8 PodSlots":             {template: "nodeSelector: {zone: a}"},
		"nothing selected = 0 NodeAffinity": {template: "nodeSelector: {zone: c}"},
		"affinity by name = 4 PodSlots": {template: `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
			{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [x]}]}]}}}`},
		"taint = 0 Taint":                                  {nodes: taint("NoExecute")},
		"soft taint = 16 PodSlots":                         {nodes: taint("PreferNoSchedule")},
		"tolerated = 16 PodSlots":                          {nodes: taint("NoSchedule"), template: "tolerations: [{key: k, operator: Exists}]"},
		"cordoned = 1 NodeCordoned":                        {nodes: byNode{"*": "spec: {unschedulable: true}"}, pods: texts{"x app=web own"}},
		"unready = 0 NodeNotReady":                         {nodes: byNode{"*": "status: {conditions: [{type: Ready, status: Unknown}]}"}},
		"host port = 3 HostPort":                           {template: port(""), pods: texts{"x app=db |" + port("hostIP: 192.0.2.1")}},
		"another address = 4 HostPort":                     {template: port("hostIP: 192.0.2.2"), pods: texts{"x app=db |" + port("hostIP: 192.0.2.1")}},
		"another protocol = 4 HostPort":                    {template: port(""), pods: texts{"x app=db |" + port("protocol: UDP")}},
		"host network = 4 HostPort":                        {template: "hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]"},
		"an init container's port is let go = 16 PodSlots": {template: "initContainers: [{ports: [{hostPort: 80}]}]"},
	})
}

func TestAffinity(t *testing.T) {
	mail := texts{"a1 app=db elsewhere"}
	expect(t, map[string]scene{
		"one a node = 4 PodAntiAffinity":                          {template: apart(app("web", "host", ""))},
		"no key, no bar = 6 PodAntiAffinity":                      {template: apart(app("web", "zone", ""))},
		"another's term = 8 PodAntiAffinity":                      {pods: texts{"a1 app=db |" + apart(app("web", "zone", ""))}},
		"which is about its own namespace = 15 PodSlots":          {pods: texts{"a1 app=db elsewhere |" + apart(app("web", "zone", ""))}},
		"a terminating pod bars = 3 PodAntiAffinity":              {template: apart(app("web", "host", "")), pods: texts{"x app=web terminating"}},
		"matchLabelKeys = 4 PodAntiAffinity":                      {template: apart(app("web", "host", "matchLabelKeys: [hash]")), pods: texts{"x app=web,hash=old"}},
		"mismatchLabelKeys = 12 PodSlots":                         {template: apart(app("web", "host", "mismatchLabelKeys: [hash]")), pods: texts{"x app=web,hash=old"}},
		"near another = 7 PodAffinity":                            {template: near(app("db", "zone", "")), pods: texts{"a1 app=db"}},
		"only in its own namespace = 0 PodAffinity":               {template: near(app("db", "zone", "")), pods: mail},
		"namespaces = 7 PodAffinity":                              {template: near(app("db", "zone", "namespaces: [mail]")), pods: mail},
		"namespaceSelector = 7 PodAffinity":                       {template: near(app("db", "zone", "namespaceSelector: {matchLabels: {team: mail}}")), pods: mail},
		"which replaces its own = 0 PodAffinity":                  {template: near(app("db", "zone", "namespaceSelector: {matchLabels: {team: mail}}")), pods: texts{"a1 app=db"}},
		"one pod must match all terms = 0 PodAffinity":            {template: near(app("db", "zone", "") + "," + app("cache", "zone", "")), pods: texts{"a1 app=db", "a1 app=cache"}},
		"the first goes anywhere = 4 PodAffinity NodeChoice":      {template: near(app("web", "host", ""))},
		"the rest follow = 4 PodAffinity":                         {template: near(app("web", "zone", "")), pods: texts{"b1 app=web own"}},
		"a pod in no zone is no first = 9 PodAffinity NodeChoice": {template: near(app("web", "zone", "")), pods: texts{"x app=web own"}},
	})
}

func TestSpread(t *testing.T) {
	tainted := byNode{"b1": "spec: {taints: [{key: k, effect: NoSchedule}]}"}
	expect(t, map[string]scene{
		"the small zone holds the other back = 9 TopologySpread": {template: spreadBy("", "zone")},
		"minDomains = 2 TopologySpread":                          {template: spreadBy("minDomains: 3", "zone")},
		"others count = 6 TopologySpread":                        {template: spreadBy("", "zone"), pods: texts{"a1 app=web", "a1 app=web", "a2 app=web"}},
		"but not from elsewhere, or leaving = 9 TopologySpread":  {template: spreadBy("", "zone"), pods: texts{"a1 app=web elsewhere", "a1 app=web terminating"}},
		"matchLabelKeys = 9 TopologySpread":                      {template: spreadBy("matchLabelKeys: [hash]", "zone"), pods: texts{"a1 app=web,hash=old"}},
		"affinity is honoured = 8 PodSlots":                      {template: spreadBy("", "zone") + ", nodeSelector: {zone: a}"},
		"unless ignored = 1 TopologySpread":                      {template: spreadBy("nodeAffinityPolicy: Ignore", "zone") + ", nodeSelector: {zone: a}"},
		"taints are ignored = 1 TopologySpread":                  {template: spreadBy("", "zone"), nodes: tainted},
		"unless honoured = 8 PodSlots":                           {template: spreadBy("nodeTaintsPolicy: Honor", "zone"), nodes: tainted},
		"a node needs every key = 4 TopologySpread NodeChoice":   {template: spreadBy("", "zone", "host") + ", " + cpu("300m"), pods: texts{"a2 app=db |" + cpu("1"), "b1 app=db |" + cpu("700m"), "x app=web own", "x app=web own"}},
		"ScheduleAnyway = 16 PodSlots":                           {template: "topologySpreadConstraints: [" + app("web", "zone", "maxSkew: 1, whenUnsatisfiable: ScheduleAnyway") + "]"},
	})
}

func TestQuota(t *testing.T) {
	const three = "status: {hard: {pods: 3}}"
	class := func(operator string) string {
		return three + ", spec: {scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: " + operator + ", values: [high]}]}}"
	}
	expect(t, map[string]scene{
		"what is left = 3 ResourceQuota":                        {template: cpu("300m"), quota: "status: {hard: {requests.cpu: 2}, used: {requests.cpu: 1}}"},
		"limits = 2 ResourceQuota":                              {template: "containers: [{resources: {requests: {cpu: 1m}, limits: {cpu: 1}}}]", quota: "status: {hard: {limits.cpu: 2}}"},
		"unbound pods are paid for = 3 ResourceQuota":           {quota: "status: {hard: {pods: 3}, used: {pods: 3}}", pods: texts{"- app=web own", "- app=web own", "x app=web own"}},
		"a status that lags = 3 ResourceQuota":                  {quota: three, pods: texts{"x app=web own", "- app=web own"}},
		"in scope = 3 ResourceQuota":                            {quota: three + ", spec: {scopes: [BestEffort, NotTerminating]}"},
		"out of one = 16 PodSlots":                              {quota: three + ", spec: {scopes: [BestEffort, Terminating]}"},
		"not best effort = 12 CPU":                              {template: cpu("300m"), quota: three + ", spec: {scopes: [BestEffort]}"},
		"class = 3 ResourceQuota Preemption":                    {template: "priorityClassName: high", quota: class("In")},
		"no class = 16 PodSlots":                                {quota: class("In")},
		"which is not in any = 3 ResourceQuota":                 {quota: class("NotIn")},
		"an omitted request = 0 ResourceQuota QuotaRequirement": {quota: "status: {hard: {cpu: 9}}", live: true},
		"one that is filled in = 12 CPU QuotaRequirement":       {limitRange: "spec: {limits: [{default: {cpu: 1}}]}", template: cpu("300m"), quota: "status: {hard: {limits.cpu: 9}}"},
	})
}

func TestRolloutCountsTheTemplateWithMoreRoom(t *testing.T) {
	earlier := texts{"x app=web own earlier |" + cpu("500m")}
	expect(t, map[string]scene{
		"stuck on one that fits nowhere = 8 CPU Rollout": {template: cpu("2"), pods: earlier},
		"to a smaller one = 11 CPU Rollout":              {template: cpu("300m"), pods: texts{"x app=web own earlier |" + cpu("600m")}},
	})
}

func TestExtendedResourceThatNoNodeLists(t *testing.T) {
	const gpu = "containers: [{resources: {requests: {a.io/gpu: 1}}}]"
	expect(t, map[string]scene{
		"yet a replica has it = unknown DeviceClaims": {template: gpu, pods: texts{"x app=web own |" + gpu}},
		"and no replica has it = 1 ExtendedResource":  {template: gpu, pods: texts{"x app=web own", "x app=db |" + gpu}},
	})
}

func TestGapsAreSaid(t *testing.T) {
	expect(t, map[string]scene{
		"claim = 16 PodSlots Volumes":                      {template: "volumes: [{persistentVolumeClaim: {claimName: data}}]"},
		"harmless volume = 16 PodSlots":                    {template: "volumes: [{emptyDir: {}}]"},
		"device = 16 PodSlots DeviceClaims":                {template: "resourceClaims: [{name: gpu}]"},
		"priority = 15 PodSlots Preemption":                {template: "priority: 9", live: true, pods: texts{"x app=db"}},
		"that never preempts = 15 PodSlots":                {template: "priority: 9, preemptionPolicy: Never", live: true, pods: texts{"x app=db"}},
		"scheduler = 16 PodSlots Scheduler":                {template: "schedulerName: other"},
		"gates = 16 PodSlots SchedulingGates":              {template: "schedulingGates: [{name: wait}]"},
		"rivals = 16 PodSlots PendingPods":                 {pods: texts{"- app=db"}},
		"nodeName = unknown NodeName":                      {template: "nodeName: x"},
		"some namespaces = 16 PodSlots OtherNamespaces":    {partial: true},
		"and affinity to others = unknown OtherNamespaces": {partial: true, template: near(app("db", "zone", "namespaces: [mail]"))},
	})
	if room := RoomFor(&Cluster{}, Workload{}); room.Known || !strings.HasPrefix(room.NotModelled[0], "PodTemplate:") {
		t.Errorf("with neither template nor pod: %+v", room)
	}
}

func TestMessage(t *testing.T) {
	room := RoomFor(scene{template: cpu("600m") + ", nodeSelector: {zone: a}", pods: texts{"a1 app=web own |" + cpu("600m")}}.build(t))
	if want := "there is room for 2 replicas (1 on nodes now, and 1 more); no more fit: of 4 nodes, 2 lack CPU and 2 do not match the pod's nodeSelector or node affinity"; room.Message != want {
		t.Errorf("got %q", room.Message)
	}
	if room := RoomFor(scene{template: cpu("600m")}.build(t)); !strings.HasSuffix(room.Message, "no more fit: all 4 nodes lack CPU") {
		t.Errorf("got %q", room.Message)
	}
	for _, limit := range checked {
		if _, found := predicates[limit]; !found {
			t.Errorf("%s has no words", limit)
		}
	}
}
