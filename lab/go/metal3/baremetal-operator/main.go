// A stand-in for the Bare Metal Operator v0.13.2. It has the operator's states and the harm that they do, and no RAID,
// firmware, plain reboots, conditions or externally provisioned hosts. It retries in seconds where the operator takes minutes.
package main

import (
	"context"
	"encoding/json"
	"log"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"lab/metal3/operator"
)

var (
	atOnce = ctrl.Result{RequeueAfter: 300 * time.Millisecond}
	soon   = ctrl.Result{RequeueAfter: 3 * time.Second}
	later  = ctrl.Result{RequeueAfter: time.Minute}
)

type reconciler struct{ client.Client }

// A pass is one step for one host.
type pass struct {
	client.Client
	ctx    context.Context
	host   *metal3.BareMetalHost
	ironic *ironic
	// Empty for a host that is being deleted and has lost its Secret.
	username, password string
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	p := &pass{Client: r.Client, ctx: ctx, host: &metal3.BareMetalHost{}}
	if err := r.Get(ctx, request.NamespacedName, p.host); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if p.annotated(metal3.PausedAnnotation) {
		return ctrl.Result{}, nil
	}
	result, err := p.run()
	if err != nil {
		log.Printf("%s: %v", request.Name, err)
		return soon, nil
	}
	return result, nil
}

func (p *pass) annotated(name string) bool {
	_, found := p.host.Annotations[name]
	return found
}

func (p *pass) run() (ctrl.Result, error) {
	if changed, err := p.restore(); changed || err != nil {
		return atOnce, err
	}
	before := p.host.Status.DeepCopy()
	err := p.readCredentials()
	if err == nil {
		// Nothing happens to any host, not even its deletion, while Ironic does not answer.
		if p.ironic, err = p.findIronic(); err != nil {
			return soon, err
		}
		err = p.step()
	}
	if err = p.record(err); err != nil || equality.Semantic.DeepEqual(before, &p.host.Status) {
		return later, err
	}
	if from, to := before.Provisioning.State, p.host.Status.Provisioning.State; from != to {
		log.Printf("%s: %q to %q", p.host.Name, from, to)
	}
	if p.host.Status.ErrorType != "" {
		return soon, p.saveStatus()
	}
	return atOnce, p.saveStatus()
}

func (p *pass) saveStatus() error {
	p.host.Status.LastUpdated = new(metav1.Now())
	return p.Status().Update(p.ctx, p.host)
}

// restore gives a host that has been moved its status and its inventory back, one change at a time.
// A host with neither a status nor the annotation starts afresh, and so is inspected.
func (p *pass) restore() (changed bool, err error) {
	host, data := p.host, &metal3.HardwareData{}
	if err := p.Get(p.ctx, client.ObjectKeyFromObject(host), data); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	inventory := data.Spec.HardwareDetails
	switch {
	case host.DeletionTimestamp != nil && controllerutil.RemoveFinalizer(data, hardwareFinalizer):
		return true, p.Update(p.ctx, data)
	case host.Status.LastUpdated.IsZero() && json.Unmarshal([]byte(host.Annotations[metal3.StatusAnnotation]), &host.Status) == nil:
		return true, p.saveStatus()
	case p.annotated(metal3.StatusAnnotation):
		delete(host.Annotations, metal3.StatusAnnotation)
	case inventory != nil && host.Status.HardwareDetails == nil:
		host.Status.HardwareDetails = inventory
		return true, p.saveStatus()
	case inventory != nil && host.Spec.Architecture == "":
		host.Spec.Architecture = inventory.CPU.Arch
	case host.DeletionTimestamp == nil && controllerutil.AddFinalizer(host, metal3.BareMetalHostFinalizer):
	default:
		return false, nil
	}
	return true, p.Update(p.ctx, host)
}

func main() {
	operator.Run(":9440", "/validate-metal3-io-v1alpha1-baremetalhost", validate, func(manager ctrl.Manager, direct client.Client) error {
		return ctrl.NewControllerManagedBy(manager).
			For(&metal3.BareMetalHost{}).
			WithEventFilter(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})).
			WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
			Complete(reconciler{direct})
	})
}
