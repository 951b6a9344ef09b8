package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	externalmetrics "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"

	recommendation "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

const unknown = "-"

// observation is one row of the demo's table.
type observation struct {
	load     string
	wpa, hpa autoscalerState
	// problem is why part of the row is unknown.
	problem string
}

type autoscalerState struct {
	ready, replicas int32
	wants, reason   string
}

// observe reads everything through kube-apiserver, as kubectl would.
func observe(ctx context.Context, client kubernetes.Interface, metric string) observation {
	seen := observation{
		load: unknown,
		wpa:  autoscalerState{wants: unknown, reason: unknown},
		hpa:  autoscalerState{wants: unknown, reason: unknown},
	}
	if err := errors.Join(
		seen.readLoad(ctx, client, metric),
		seen.wpa.readRecommendation(ctx, client),
		seen.wpa.readDeployment(ctx, client, wpaName),
		seen.hpa.readHPA(ctx, client),
		seen.hpa.readDeployment(ctx, client, hpaName),
	); err != nil {
		seen.problem = err.Error()
	}
	return seen
}

func (o *observation) readLoad(ctx context.Context, client kubernetes.Interface, metric string) error {
	values, err := get[externalmetrics.ExternalMetricValueList](ctx, client, metricPath(metric))
	if err != nil {
		return fmt.Errorf("reading %s: %w", metric, err)
	}
	for _, item := range values.Items {
		o.load = strconv.FormatFloat(item.Value.AsApproximateFloat64(), 'g', 6, 64)
	}
	return nil
}

func (s *autoscalerState) readRecommendation(ctx context.Context, client kubernetes.Interface) error {
	advice, err := get[recommendation.Recommendation](ctx, client,
		path.Join("/apis", recommendation.GroupVersion.String(), "namespaces", namespace, recommendation.Resource.Resource, wpaName))
	if err != nil {
		return fmt.Errorf("reading the recommendation: %w", err)
	}
	s.wants = fmt.Sprint(advice.Replicas.Recommended)
	if steps := advice.Steps; len(steps) > 0 {
		s.reason = steps[len(steps)-1].Reason
	}
	return nil
}

func (s *autoscalerState) readHPA(ctx context.Context, client kubernetes.Interface) error {
	hpa, err := client.AutoscalingV2().HorizontalPodAutoscalers(namespace).Get(ctx, hpaName, metav1.GetOptions{})
	if err != nil || len(hpa.Status.Conditions) == 0 {
		return err
	}
	s.wants = fmt.Sprint(hpa.Status.DesiredReplicas)
	// The controller lists AbleToScale first. The others matter only when they interfere.
	for _, condition := range hpa.Status.Conditions {
		holds := condition.Status == corev1.ConditionTrue
		switch {
		case condition.Type == autoscalingv2.ScalingActive && !holds:
			s.reason = condition.Reason
			return nil
		case condition.Type == autoscalingv2.AbleToScale, condition.Type == autoscalingv2.ScalingLimited && holds:
			s.reason = condition.Reason
		}
	}
	return nil
}

func (s *autoscalerState) readDeployment(ctx context.Context, client kubernetes.Interface, name string) error {
	deployment, err := client.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	s.ready, s.replicas = deployment.Status.ReadyReplicas, *deployment.Spec.Replicas
	return nil
}

func metricPath(metric string) string {
	return path.Join("/apis", externalmetrics.SchemeGroupVersion.String(), "namespaces", namespace, metric)
}

func get[T any](ctx context.Context, client kubernetes.Interface, path string) (object T, err error) {
	result := client.Discovery().RESTClient().Get().AbsPath(path).Do(ctx)
	// Unlike the error from Raw, this one carries the server's message.
	if err := result.Error(); err != nil {
		return object, err
	}
	body, err := result.Raw()
	if err != nil {
		return object, err
	}
	err = json.Unmarshal(body, &object)
	return object, err
}
