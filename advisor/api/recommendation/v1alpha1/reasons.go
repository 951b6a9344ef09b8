package v1alpha1

// Reasons of a step that stands in place of a decision.
const (
	// ReasonTargetAwaited means that the target has not been read yet.
	ReasonTargetAwaited = "TargetAwaited"
	// ReasonFailedGetScale means that the target cannot be read.
	ReasonFailedGetScale = "FailedGetScale"
	// ReasonFailedSpecCheck means that the autoscaler is invalid.
	ReasonFailedSpecCheck = "FailedSpecCheck"
)

// Reasons of a step that holds a scale back.
const (
	// ReasonMetricFailed keeps the count from falling while a metric fails.
	ReasonMetricFailed = "MetricFailed"
	// ReasonBackoffUpscale is a WPA's upscaleForbiddenWindowSeconds.
	ReasonBackoffUpscale = "BackoffUpscale"
	// ReasonBackoffDownscale is a WPA's downscaleForbiddenWindowSeconds.
	ReasonBackoffDownscale = "BackoffDownscale"
	// ReasonMayBeHeld means that an HPA's stabilization window, which Tidemark cannot see into, may still hold the count.
	ReasonMayBeHeld = "MayBeHeld"
)

// Reasons of a last step that says why the recommended count is not applied.
const (
	// ReasonDryRun is the WPA's spec.dryRun, or Tidemark's --dry-run.
	ReasonDryRun = "DryRun"
	// ReasonNamespaceNotSelected means that --namespace-selector leaves the namespace out.
	ReasonNamespaceNotSelected = "NamespaceNotSelected"
	// ReasonOtherController means that Datadog's controller still maintains the WPA.
	ReasonOtherController = "OtherController"
	// ReasonBeingDeleted means that the WPA has a deletionTimestamp.
	ReasonBeingDeleted = "BeingDeleted"
	// ReasonFailedScale means that a WPA's scale was refused, or keeps being undone.
	ReasonFailedScale = "FailedScale"
	// ReasonControllerFailing means that an HPA's status reports a failure.
	ReasonControllerFailing = "ControllerFailing"
)
