package registrar

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/internal/keep"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

const (
	ours     = `{namespace: scaling, name: tidemark, port: 8443}`
	theirs   = `{namespace: keda, name: keda, port: 443}`
	role     = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: tidemark, uid: role}}`
	takeover = `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: scaling, name: ` + registration.Takeover + `}}`
)

var (
	own     = registration.Service{Namespace: "scaling", Name: "tidemark"}
	advisor = apiService(registration.Advisor, ours, "")
)

func apiService(name, service, metadata string) string {
	return `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: ` + name + `, resourceVersion: "5", ` + metadata + `},
		spec: {service: ` + service + `, caBundle: b3Vycw==}}`
}

type rig struct {
	*dynamicfake.FakeDynamicClient
	t      *testing.T
	events *record.FakeRecorder
}

func newRig(t *testing.T, manifests ...string) *rig {
	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false) // the fake client cannot stream a list
	r := &rig{t: t, events: record.NewFakeRecorder(100), FakeDynamicClient: dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(),
		map[schema.GroupVersionResource]string{registration.APIServices: "APIServiceList", {Version: "v1", Resource: "configmaps"}: "ConfigMapList"})}
	for _, manifest := range manifests {
		r.create(manifest)
	}
	// Like kube-apiserver, an apply creates, and its resource version counts only against an object that exists.
	r.PrependReactor("patch", "apiservices", func(action clienttesting.Action) (bool, runtime.Object, error) {
		patch := action.(clienttesting.PatchAction)
		if patch.GetPatchType() != types.ApplyPatchType {
			return false, nil, nil
		}
		object := r.decode(string(patch.GetPatch()))
		err := r.Tracker().Create(registration.APIServices, object, "")
		if apierrors.IsAlreadyExists(err) && object.GetResourceVersion() == "" {
			err = r.Tracker().Update(registration.APIServices, object, "")
		} else if apierrors.IsAlreadyExists(err) {
			err = apierrors.NewConflict(registration.APIServices.GroupResource(), object.GetName(), err)
		}
		return true, object, err
	})
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) decode(manifest string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	r.must(yaml.Unmarshal([]byte(manifest), object))
	return object
}

func (r *rig) create(manifest string) {
	object := r.decode(manifest)
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	r.must(r.Tracker().Create(resource, object, object.GetNamespace()))
}

func (r *rig) start(register bool) {
	ctx, cancel := context.WithCancel(r.t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		(&Registrar{Service: own, Register: register, Cluster: r, Events: r.events, Clock: clock.RealClock{}}).Run(ctx)
	}()
	r.t.Cleanup(func() {
		cancel()
		<-ended
	})
}

func (r *rig) after(wait time.Duration) *registration.APIService {
	time.Sleep(wait)
	api, err := registration.Get(r.t.Context(), r, registration.ExternalMetrics)
	r.must(err)
	return api
}

func (r *rig) writes() (count int) {
	for _, action := range r.Actions() {
		if action.GetVerb() == "patch" {
			count++
		}
	}
	return count
}

func isHeld(api *registration.APIService) bool {
	return api.PointsAt(own) && api.IsOwnedBy(own) && keep.IsAnnotated(api.Annotations) && string(api.Spec.CABundle) == "ours"
}

func TestWhenItWrites(t *testing.T) {
	for name, test := range map[string]struct {
		register bool
		objects  []string
		holds    bool
	}{
		"told to register":          {true, []string{advisor, role}, true},
		"after a takeover":          {false, []string{advisor, role, takeover}, true},
		"left by the first chart":   {false, []string{advisor, role, apiService(registration.ExternalMetrics, ours, "")}, true},
		"not told to":               {false, []string{advisor, role}, false},
		"another provider's":        {true, []string{advisor, role, takeover, apiService(registration.ExternalMetrics, theirs, "")}, false},
		"its APIService is gone":    {true, []string{role}, false},
		"its ClusterRole is gone":   {true, []string{advisor}, false},
		"beside another Tidemark's": {true, []string{apiService(registration.Advisor, theirs, ""), role}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, test.objects...)
				r.start(test.register)
				if api := r.after(time.Hour); isHeld(api) != test.holds || r.writes() != map[bool]int{true: 1}[test.holds] {
					t.Errorf("after %d writes, the APIService is %+v", r.writes(), api)
				}
			})
		})
	}
}

func TestRestoresADeletedAPIServiceThroughFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, failures := newRig(t, advisor, role), 0
		r.PrependReactor("patch", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
			failures--
			return failures >= 0, nil, errors.New("etcd is busy")
		})
		r.start(true)
		for _, count := range []int{0, 0, 3} {
			r.after(time.Minute)
			r.Lock()
			failures = count
			r.Unlock()
			r.must(r.Tracker().Delete(registration.APIServices, "", registration.ExternalMetrics))
			if api := r.after(3 * time.Second); !isHeld(api) {
				t.Errorf("after %d failures, the APIService is %+v", count, api)
			}
		}
	})
}

func TestLosesARaceToCreate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, advisor, role)
		r.PrependReactor("patch", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
			r.create(apiService(registration.ExternalMetrics, theirs, ""))
			return false, nil, nil
		})
		r.start(true)
		if api := r.after(time.Hour); api.Spec.Service.Name != "keda" || r.writes() != 1 {
			t.Errorf("after %d writes, the APIService is %+v", r.writes(), api)
		}
	})
}

func TestLetsGoOfAnAPIServiceThatWasTurnedAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, advisor, role, apiService(registration.ExternalMetrics, theirs,
			`labels: {app.kubernetes.io/name: tidemark, team: a}, ownerReferences: [{kind: ClusterRole, name: tidemark}, {kind: Operator, name: keda}]`))
		r.start(true)
		api := r.after(time.Hour)
		if api.Spec.Service.Name != "keda" || api.IsOwnedBy(own) || len(api.OwnerReferences) != 1 || len(api.Labels) != 1 {
			t.Errorf("the APIService is %+v", api)
		}
		if len(r.events.Events) != 1 || !strings.Contains(<-r.events.Events, "TakenAway") {
			t.Error("want one event, TakenAway")
		}
	})
}

// With them, the other provider's release would leave its APIService behind. Without
// the one of a tool that still counts it as Tidemark's, that tool would delete it.
func TestTakesItsAnnotationsOffAnAPIServiceThatWasTurnedAway(t *testing.T) {
	const (
		argo   = "argocd.argoproj.io/sync-options"
		marks  = `ownerReferences: [{kind: ClusterRole, name: tidemark}], annotations: {` + keep.HelmPolicy + `: keep, ` + keep.FluxPrune + `: disabled, `
		kept   = argo + `: "Prune=false,Delete=false"`
		byArgo = keep.ArgoTracking + `: "scaling:`
		byFlux = `labels: {` + keep.FluxName + `: scaling}`
	)
	for name, test := range map[string]struct {
		advisor, external string
		want              map[string]string
	}{
		"made by the server": {"", marks + kept + "}", nil},
		"with the other's marks": {
			`annotations: {` + byArgo + `a"}`, marks + argo + `: "Replace=true,Prune=false,Delete=false", ` + keep.ArgoTracking + `: "keda:b"}`,
			map[string]string{argo: "Replace=true", keep.ArgoTracking: "keda:b"},
		},
		"in Tidemark's Helm release": {
			`annotations: {` + registration.ReleaseLists + `: "true"}`, marks + kept + "}",
			map[string]string{keep.HelmPolicy: keep.HelmKeep, registration.KeptUntilUnlisted: "true"},
		},
		"in Tidemark's Argo CD application": {
			`annotations: {` + byArgo + `a"}`, marks + kept + ", " + byArgo + `b"}`,
			map[string]string{argo: "Prune=false,Delete=false", keep.ArgoTracking: "scaling:b"},
		},
		"in Tidemark's Kustomization": {byFlux, marks + kept + "}, " + byFlux, map[string]string{keep.FluxPrune: keep.FluxKeep}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, role, apiService(registration.Advisor, ours, test.advisor), apiService(registration.ExternalMetrics, theirs, test.external))
				r.start(true)
				if got := r.after(time.Hour).Annotations; !maps.Equal(got, test.want) {
					t.Errorf("the annotations are %v, want %v", got, test.want)
				}
			})
		})
	}
}
