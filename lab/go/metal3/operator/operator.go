// Package operator is what the two operators' stand-ins share.
package operator

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"

	"github.com/go-logr/logr"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Run serves a validating webhook and the probes, and runs what `setUp` adds. It elects no leader, and ignores its flags.
// The client reads from the API server, so that no step is taken twice for a stale cache.
func Run(probeAddress, webhookPath string, validate func(admission.Request) error, setUp func(ctrl.Manager, client.Client) error) {
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, metal3.AddToScheme)
	check(types.AddToScheme(scheme))
	config := ctrl.GetConfigOrDie()
	direct, err := client.New(config, client.Options{Scheme: scheme})
	check(err)
	manager, err := ctrl.NewManager(config,
		ctrl.Options{Scheme: scheme, HealthProbeBindAddress: probeAddress, Metrics: metrics.Options{BindAddress: "0"}})
	check(err)
	manager.GetWebhookServer().Register(webhookPath, &admission.Webhook{
		Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
			if err := validate(request); err != nil {
				return admission.Denied(err.Error())
			}
			return admission.Allowed("")
		}),
	})
	check(manager.AddHealthzCheck("ping", healthz.Ping))
	check(manager.AddReadyzCheck("webhook", manager.GetWebhookServer().StartedChecker()))
	check(setUp(manager, direct))
	check(manager.Start(ctrl.SetupSignalHandler()))
}

// Reference names a Secret or a ConfigMap.
type Reference struct{ Kind, Name, Key string }

// Ironic is the part of an Ironic object that the stand-ins act on.
type Ironic struct {
	Spec struct {
		APICredentialsName string
		Version            string
		HighAvailability   bool
		NodeSelector       map[string]string
		DeployRamdisk      struct{ DisableDownloader bool }
		Networking         struct {
			APIPort, ImageServerPort                           int32
			ExternalIP, IPAddress, IPAddressManager, Interface string
			MACAddresses                                       []string
			DHCP                                               *struct {
				NetworkCIDR, RangeBegin, RangeEnd, DNSAddress, GatewayAddress string
				ServeDNS                                                      bool
			}
		}
		TLS struct {
			CertificateName, BMCCAName, TrustedCAName string
			BMCCA, TrustedCA                          *Reference
		}
		Overrides struct{ Labels, Annotations map[string]string }
	}
	Status struct{ Conditions []metav1.Condition }
}

// NewIronicObject is an empty Ironic object.
func NewIronicObject() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "ironic.metal3.io/v1alpha1", "kind": "Ironic"}}
}

// GetIronic returns the whole object, and the part of it that matters.
func GetIronic(ctx context.Context, c client.Client, key client.ObjectKey) (*unstructured.Unstructured, Ironic, error) {
	object := NewIronicObject()
	var ironic Ironic
	if err := c.Get(ctx, key, object); err != nil {
		return nil, ironic, err
	}
	text, _ := object.MarshalJSON()
	err := json.Unmarshal(text, &ironic)
	return object, ironic, err
}

// Faults are a webhook's reasons to refuse.
type Faults []error

// If adds one.
func (f *Faults) If(found bool, format string, values ...any) {
	if found {
		*f = append(*f, fmt.Errorf(format, values...))
	}
}
