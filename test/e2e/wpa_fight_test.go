package e2e

import "testing"

// The window outlasts the 15 s in which Tidemark refuses to repeat any scale, as the default ones do.
func TestUndoneScalesAreReported(t *testing.T) {
	t.Parallel()
	web := newAutoscaled(t, newNamespace(t), "web", 2).start("spec: {upscaleForbiddenWindowSeconds: 16}")
	web.load(400)
	undo := func() {
		eventually(t, hasReplicas(t, web.namespace, "web", 4)) // not ready pods, which would use up the window
		web.scaleByHand(2)
	}
	undo()
	web.explains("^BackoffUpscale 4>2")
	web.shows("^AbleToScale=False Backoff")
	undo()
	web.explains("BackoffUpscale 4>2.*\nFailedScale") // first, since the window ends and the condition lasts
	web.shows("^AbleToScale=False FailedScale: something else undid")
	web.tells("^FailedScale")
}
