// A stand-in for ironic-standalone-operator v0.9.0, for one Ironic with no database. Its pod has no DHCP server.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"lab/metal3/operator"
)

const (
	finalizer     = "ironic.metal3.io"
	requiredLabel = "environment.metal3.io/ironic-standalone-operator"
)

var errNotAvailable = errors.New("deployment not available yet")

type reconciler struct{ client.Client }

// An installation is one Ironic object, in one pass.
type installation struct {
	client.Client
	operator.Ironic
	object *unstructured.Unstructured
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	object, ironic, err := operator.GetIronic(ctx, r, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if object.GetDeletionTimestamp() != nil {
		controllerutil.RemoveFinalizer(object, finalizer)
		return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, object))
	}
	if controllerutil.AddFinalizer(object, finalizer) {
		return ctrl.Result{}, r.Update(ctx, object)
	}
	i := installation{r.Client, ironic, object}
	if ironic.Spec.APICredentialsName == "" {
		return ctrl.Result{}, i.generateCredentials(ctx)
	}

	var result ctrl.Result
	ready := metav1.Condition{Type: "Ready", Status: "True", Reason: "DeploymentAvailable", ObservedGeneration: object.GetGeneration()}
	if err := i.install(ctx); errors.Is(err, errNotAvailable) {
		ready.Status, ready.Reason, ready.Message = "False", "DeploymentInProgress", err.Error()
	} else if err != nil {
		ready.Status, ready.Reason, ready.Message = "False", "DeploymentFailed", err.Error()
		result.RequeueAfter = 2 * time.Second
	}
	if !meta.SetStatusCondition(&ironic.Status.Conditions, ready) {
		return result, nil
	}
	object.Object["status"] = map[string]any{"conditions": ironic.Status.Conditions}
	return result, r.Status().Update(ctx, object)
}

func (i installation) generateCredentials(ctx context.Context) error {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: i.object.GetName() + "-service-",
			Namespace:    i.object.GetNamespace(),
			Labels:       map[string]string{requiredLabel: "true"},
		},
		StringData: map[string]string{"username": "ironic", "password": rand.Text()},
	}
	if err := errors.Join(controllerutil.SetOwnerReference(i.object, secret, i.Scheme()), i.Create(ctx, secret)); err != nil {
		return err
	}
	_ = unstructured.SetNestedField(i.object.Object, secret.Name, "spec", "apiCredentialsName")
	return i.Update(ctx, i.object)
}

// acquire refuses what lacks the operator's label. The Ironic object comes to own a Secret, which is deleted with it.
func (i installation) acquire(ctx context.Context, reference operator.Reference) error {
	found := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": reference.Kind}}
	if err := i.Get(ctx, client.ObjectKey{Namespace: i.object.GetNamespace(), Name: reference.Name}, found); err != nil {
		return err
	}
	if found.GetLabels()[requiredLabel] != "true" {
		return fmt.Errorf("the %s %s lacks the label %s=true", reference.Kind, reference.Name, requiredLabel)
	}
	if _, has, _ := unstructured.NestedString(found.Object, "data", reference.Key); reference.Key != "" && !has {
		return fmt.Errorf("the %s %s lacks the key %s", reference.Kind, reference.Name, reference.Key)
	}
	if reference.Kind != "Secret" {
		return nil
	}
	_, err := controllerutil.CreateOrUpdate(ctx, i.Client, found, func() error {
		return controllerutil.SetOwnerReference(i.object, found, i.Scheme())
	})
	return err
}

func (i installation) install(ctx context.Context) error {
	references := i.certificates()
	references["credentials"] = operator.Reference{Kind: "Secret", Name: i.Spec.APICredentialsName}
	for _, reference := range references {
		if err := i.acquire(ctx, reference); err != nil {
			return err
		}
	}
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: i.appName(), Namespace: i.object.GetNamespace()}}
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: i.object.GetName(), Namespace: i.object.GetNamespace()}}
	for owned, fill := range map[client.Object]func(){
		deployment: func() { i.fillDeployment(deployment) },
		service:    func() { i.fillService(service) },
	} {
		if _, err := controllerutil.CreateOrPatch(ctx, i.Client, owned, func() error {
			fill()
			return controllerutil.SetControllerReference(i.object, owned, i.Scheme())
		}); err != nil {
			return err
		}
	}
	if status := deployment.Status; status.ObservedGeneration != deployment.Generation || status.UpdatedReplicas != 1 || status.AvailableReplicas != 1 {
		return errNotAvailable
	}
	return nil
}

func main() {
	operator.Run(":8081", "/validate-ironic-metal3-io-v1alpha1-ironic", validate, func(manager ctrl.Manager, direct client.Client) error {
		return ctrl.NewControllerManagedBy(manager).For(operator.NewIronicObject()).Owns(&appsv1.Deployment{}).Complete(reconciler{direct})
	})
}
