package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"lab/metal3/operator"
)

const (
	registry = "quay.io/metal3-io/"
	portName = "ironic-api"
)

func (i installation) appName() string { return i.object.GetName() + "-service" }

func (i installation) version() string { return cmp.Or(i.Spec.Version, "35.0") }

func (i installation) selector() map[string]string {
	return map[string]string{"ironic.metal3.io/app": i.appName()}
}

func (i installation) labels() map[string]string {
	return map[string]string{"ironic.metal3.io/ironic": i.object.GetName(), "ironic.metal3.io/version": i.version()}
}

// certificates are by the folder under /certs in which Ironic finds them.
func (i installation) certificates() map[string]operator.Reference {
	tls := i.Spec.TLS
	all := map[string]operator.Reference{
		"tls":       {Kind: "Secret", Name: tls.CertificateName},
		"bmcCA":     *cmp.Or(tls.BMCCA, &operator.Reference{Kind: "Secret", Name: tls.BMCCAName}),
		"trustedCA": *cmp.Or(tls.TrustedCA, &operator.Reference{Kind: "ConfigMap", Name: tls.TrustedCAName}),
	}
	maps.DeleteFunc(all, func(_ string, reference operator.Reference) bool { return reference.Name == "" })
	return all
}

func (i installation) fillService(service *corev1.Service) {
	port := int32(80)
	if i.Spec.TLS.CertificateName != "" {
		port = 443
	}
	service.Labels = labels.Merge(service.Labels, i.labels())
	service.Spec.Selector = i.selector()
	service.Spec.Ports = []corev1.ServicePort{{Name: portName, Protocol: "TCP", Port: port, TargetPort: intstr.FromString(portName)}}
}

// fillDeployment sets the fields that the real operator sets. Like it, it leaves others, such as tolerations, as they are.
func (i installation) fillDeployment(deployment *appsv1.Deployment) {
	deployment.Labels = labels.Merge(deployment.Labels, i.labels())
	deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: i.selector()}
	deployment.Spec.Replicas = new(int32(1))
	deployment.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	template := &deployment.Spec.Template
	for _, added := range []map[string]string{i.Spec.Overrides.Labels, i.labels(), i.selector()} {
		template.Labels = labels.Merge(template.Labels, added)
	}
	template.Annotations = labels.Merge(template.Annotations, i.Spec.Overrides.Annotations)

	pod := &template.Spec
	pod.HostNetwork, pod.DNSPolicy = true, corev1.DNSClusterFirstWithHostNet
	if i.Spec.NodeSelector != nil {
		pod.NodeSelector = i.Spec.NodeSelector
	}
	ironic := i.ironicContainer()
	pod.Volumes, ironic.VolumeMounts = i.volumes()
	pod.Containers, pod.InitContainers = []corev1.Container{ironic}, nil
	if network := i.Spec.Networking; network.IPAddressManager == "keepalived" {
		pod.Containers = append(pod.Containers, corev1.Container{
			Name:            "keepalived",
			Image:           registry + "keepalived:latest",
			Env:             []corev1.EnvVar{{Name: "PROVISIONING_IP", Value: network.IPAddress}, {Name: "PROVISIONING_INTERFACE", Value: network.Interface}},
			SecurityContext: &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN", "NET_RAW"}}},
		})
	}
	// The lab does not serve this image. At a site with no route out, the real one fails too.
	if !i.Spec.DeployRamdisk.DisableDownloader {
		pod.InitContainers = []corev1.Container{{Name: "ramdisk-downloader", Image: registry + "ironic-ipa-downloader:latest"}}
	}
}

func (i installation) ironicContainer() corev1.Container {
	network := i.Spec.Networking
	port := cmp.Or(network.APIPort, 6385)
	scheme := corev1.URISchemeHTTP
	if i.Spec.TLS.CertificateName != "" {
		scheme = corev1.URISchemeHTTPS
	}
	credentials := corev1.LocalObjectReference{Name: i.Spec.APICredentialsName}
	return corev1.Container{
		Name:    "ironic",
		Image:   registry + "ironic:release-" + i.version(),
		Ports:   []corev1.ContainerPort{{Name: portName, ContainerPort: port}},
		EnvFrom: []corev1.EnvFromSource{{Prefix: "API_", SecretRef: &corev1.SecretEnvSource{LocalObjectReference: credentials}}},
		Env: []corev1.EnvVar{
			{Name: "API_PORT", Value: fmt.Sprint(port)},
			{Name: "HOST_IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.hostIP"}}},
			{Name: "CALLBACK_ADDRESS", Value: fmt.Sprintf("%s:%d", cmp.Or(network.ExternalIP, network.IPAddress, "$(HOST_IP)"), port)},
		},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/v1", Port: intstr.FromInt32(port), Scheme: scheme}},
			PeriodSeconds: 2, TimeoutSeconds: 5, FailureThreshold: 12,
		},
	}
}

func (i installation) volumes() (volumes []corev1.Volume, mounts []corev1.VolumeMount) {
	certificates := i.certificates()
	for index, folder := range slices.Sorted(maps.Keys(certificates)) {
		reference := certificates[folder]
		volume := corev1.Volume{Name: fmt.Sprint("certs-", index)}
		if reference.Kind == "Secret" {
			volume.Secret = &corev1.SecretVolumeSource{SecretName: reference.Name}
		} else {
			volume.ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: reference.Name}}
		}
		volumes = append(volumes, volume)
		mounts = append(mounts, corev1.VolumeMount{Name: volume.Name, MountPath: "/certs/" + folder})
	}
	return volumes, mounts
}
