package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"lab/metal3/api"
)

const (
	hardwareFinalizer = metal3.BareMetalHostFinalizer + "/hardwareData"
	// After this many failures a host that is being deleted goes as it is.
	retries = 3
)

var errorTypes = map[metal3.ProvisioningState]metal3.ErrorType{
	metal3.StateInspecting:     metal3.InspectionError,
	metal3.StateProvisioning:   metal3.ProvisioningError,
	metal3.StateDeprovisioning: metal3.ProvisioningError,
}

func (p *pass) enter(state metal3.ProvisioningState) error {
	p.host.Status.Provisioning.State = state
	return nil
}

// record puts a step's outcome in the status. It returns the errors that are only worth a retry.
func (p *pass) record(err error) error {
	status := &p.host.Status
	var refusal api.Refusal
	errors.As(err, &refusal)
	switch refusal.Code {
	case api.NotRegistered:
		return p.enter(metal3.StateDeleting)
	case api.RegistrationFailed, api.VerbFailed:
		errorType, known := errorTypes[status.Provisioning.State]
		if refusal.Code == api.RegistrationFailed {
			errorType = metal3.RegistrationError
		} else if !known {
			errorType = metal3.PowerManagementError
		}
		status.OperationalStatus, status.ErrorType, status.ErrorMessage = metal3.OperationalStatusError, errorType, refusal.Message
		status.ErrorCount++
		return nil
	}
	return err
}

// stateForDeletion is where a deleted host goes next. One in use is deprovisioned, whoever uses it.
// An available one is only powered off: its disks stay as they are.
func (p *pass) stateForDeletion() metal3.ProvisioningState {
	status := p.host.Status
	if status.OperationalStatus == metal3.OperationalStatusDetached {
		return metal3.StateDeleting
	}
	switch state := status.Provisioning.State; state {
	case metal3.StateNone, metal3.StateUnmanaged, metal3.StateRegistering, metal3.StateDeleting:
		return metal3.StateDeleting
	case metal3.StateProvisioning, metal3.StateProvisioned:
		return metal3.StateDeprovisioning
	case metal3.StateDeprovisioning, metal3.StatePoweringOffBeforeDelete:
		if status.ErrorCount > retries {
			return metal3.StateDeleting
		}
		return state
	}
	return metal3.StatePoweringOffBeforeDelete
}

// mustDetach waits for a host to come to rest, unless the annotation forces it.
func (p *pass) mustDetach() bool {
	var options struct{ Force bool }
	_ = json.Unmarshal([]byte(p.host.Annotations[metal3.DetachedAnnotation]), &options)
	state := p.host.Status.Provisioning.State
	atRest := state == metal3.StateAvailable || state == metal3.StateProvisioned
	return p.annotated(metal3.DetachedAnnotation) && state != metal3.StateDeleting && (atRest || options.Force)
}

func (p *pass) step() error {
	host, status := p.host, &p.host.Status
	state := status.Provisioning.State
	if host.DeletionTimestamp != nil && p.stateForDeletion() != state {
		return p.enter(p.stateForDeletion())
	}
	if p.mustDetach() {
		status.OperationalStatus = metal3.OperationalStatusDetached
		return p.ask("delete")
	}
	switch state {
	case metal3.StateNone, metal3.StateUnmanaged:
		if !host.HasBMCDetails() {
			status.OperationalStatus = metal3.OperationalStatusDiscovered
			return p.enter(metal3.StateUnmanaged)
		}
		return p.enter(metal3.StateRegistering)
	case metal3.StateRegistering:
		if host.InspectionDisabled() {
			return p.askAndEnter("register", metal3.StatePreparing)
		}
		return p.askAndEnter("register", metal3.StateInspecting)
	case metal3.StateInspecting:
		return p.inspect()
	case metal3.StatePreparing:
		return p.askAndEnter("register", metal3.StateAvailable)
	case metal3.StateAvailable:
		if p.annotated(metal3.InspectAnnotationPrefix) && !host.InspectionDisabled() {
			return p.askAndEnter("manage", metal3.StateInspecting)
		}
		if host.NeedsProvisioning() {
			return p.askAndEnter("register", metal3.StateProvisioning)
		}
		return p.managePower("register")
	case metal3.StateProvisioning:
		if status.ErrorType != "" || host.Spec.Image == nil {
			return p.enter(metal3.StateDeprovisioning)
		}
		return p.provision()
	case metal3.StateProvisioned:
		if host.Spec.Image == nil || host.Spec.Image.URL != status.Provisioning.Image.URL {
			return p.enter(metal3.StateDeprovisioning)
		}
		return p.managePower("adopt")
	case metal3.StateDeprovisioning:
		return p.deprovision()
	case metal3.StatePoweringOffBeforeDelete:
		return p.askAndEnter("power-off", metal3.StateDeleting)
	case metal3.StateDeleting:
		return p.release()
	}
	return fmt.Errorf("the stand-in has no state %q", state)
}

func (p *pass) askAndEnter(verb string, state metal3.ProvisioningState) error {
	if err := p.ask(verb); err != nil {
		return err
	}
	return p.enter(state)
}

// holdsOff lists the reboot annotations that have a key, which keep a provisioned host off until they are removed.
func (p *pass) holdsOff() (names []string) {
	for name := range p.host.Annotations {
		if strings.HasPrefix(name, metal3.RebootAnnotationPrefix+"/") {
			names = append(names, name)
		}
	}
	return names
}

// liftHolds removes them, as the end of a provisioning or a deprovisioning does.
func (p *pass) liftHolds() error {
	names := p.holdsOff()
	if len(names) == 0 {
		return nil
	}
	// The reply would overwrite the status that this pass has yet to save.
	host := p.host.DeepCopy()
	for _, name := range names {
		delete(host.Annotations, name)
	}
	if err := p.Update(p.ctx, host); err != nil {
		return err
	}
	p.host.ObjectMeta = host.ObjectMeta
	return nil
}

func (p *pass) managePower(firstVerb string) error {
	isHeld := p.host.Status.Provisioning.State == metal3.StateProvisioned && len(p.holdsOff()) > 0
	wanted := p.host.Spec.Online && !isHeld
	if err := p.ask(firstVerb); err != nil || p.host.Status.PoweredOn == wanted {
		return err
	}
	if wanted {
		return p.ask("power-on")
	}
	return p.ask("power-off")
}

func (p *pass) inspect() error {
	host := p.host
	if p.annotated(metal3.InspectAnnotationPrefix) && !host.InspectionDisabled() {
		delete(host.Annotations, metal3.InspectAnnotationPrefix)
		return p.Update(p.ctx, host)
	}
	response, err := p.call("inspect", api.Request{})
	if err != nil {
		return err
	}
	if err := json.Unmarshal(response.Hardware, &host.Status.HardwareDetails); err != nil {
		return err
	}
	data := &metal3.HardwareData{ObjectMeta: metav1.ObjectMeta{Name: host.Name, Namespace: host.Namespace}}
	if _, err := controllerutil.CreateOrUpdate(p.ctx, p, data, func() error {
		data.Spec.HardwareDetails = host.Status.HardwareDetails
		controllerutil.AddFinalizer(data, hardwareFinalizer)
		return controllerutil.SetControllerReference(host, data, p.Scheme())
	}); err != nil {
		return err
	}
	return p.enter(metal3.StatePreparing)
}

func (p *pass) provision() error {
	image := *p.host.Spec.Image
	request := api.Request{Image: api.Image{URL: image.URL, Checksum: image.Checksum, ChecksumType: string(image.ChecksumType)}}
	if hints := p.host.Spec.RootDeviceHints; hints != nil {
		request.RootDevice = hints.DeviceName
	}
	var err error
	if request.ConfigDrive, err = p.configDrive(); err != nil {
		return err
	}
	if _, err := p.call("deploy", request); err != nil {
		return err
	}
	if err := p.liftHolds(); err != nil {
		return err
	}
	p.host.Status.Provisioning.Image = image
	return p.enter(metal3.StateProvisioned)
}

func (p *pass) deprovision() error {
	if err := p.ask("undeploy"); err != nil {
		return err
	}
	if err := p.liftHolds(); err != nil {
		return err
	}
	p.host.Status.Provisioning.Image = metal3.Image{}
	if p.host.DeletionTimestamp != nil {
		return p.enter(metal3.StatePoweringOffBeforeDelete)
	}
	return p.enter(metal3.StateAvailable)
}

func (p *pass) release() error {
	if err := errors.Join(p.ask("delete"), p.releaseCredentials()); err != nil {
		return err
	}
	controllerutil.RemoveFinalizer(p.host, metal3.BareMetalHostFinalizer)
	return client.IgnoreNotFound(p.Update(p.ctx, p.host))
}
