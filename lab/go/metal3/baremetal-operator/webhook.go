package main

import (
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"lab/metal3/operator"
)

var (
	redfishDriver = regexp.MustCompile(`^(redfish|(ilo5|idrac)-redfish|redfish-uefihttp|(redfish|ilo5|idrac)-virtualmedia)(\+https?)?$`)
	rootDevice    = regexp.MustCompile(`^/dev/(disk/by-path/)?[^/]*$`)
)

// validate has the real webhook's refusals, but for those about RAID and firmware.
func validate(request admission.Request) error {
	var host, old metal3.BareMetalHost
	if err := json.Unmarshal(request.Object.Raw, &host); err != nil {
		return err
	}
	faults := slices.Concat(bmcFaults(&host), specFaults(&host), annotationFaults(&host))
	if json.Unmarshal(request.OldObject.Raw, &old) == nil {
		faults = append(faults, changeFaults(&old, &host)...)
	}
	return errors.Join(faults...)
}

func bmcFaults(host *metal3.BareMetalHost) (faults operator.Faults) {
	if host.Spec.BMC.Address == "" {
		return nil
	}
	driver, _, hasScheme := strings.Cut(strings.ToLower(host.Spec.BMC.Address), "://")
	isIPMI := !hasScheme || driver == "ipmi" || driver == "libvirt"
	faults.If(!isIPMI && !redfishDriver.MatchString(driver), "there is no BMC driver %s", driver)
	faults.If(isIPMI && host.Spec.BootMode == metal3.UEFISecureBoot, "IPMI has no secure boot")
	needsMAC := !strings.Contains(driver, "-virtualmedia") || host.InspectionDisabled()
	faults.If(needsMAC && host.Spec.BootMACAddress == "", "this BMC driver needs bootMACAddress")
	_, err := net.ParseMAC(host.Spec.BootMACAddress)
	faults.If(host.Spec.BootMACAddress != "" && err != nil, "bootMACAddress: %v", err)
	return faults
}

func specFaults(host *metal3.BareMetalHost) (faults operator.Faults) {
	spec := host.Spec
	faults.If(uuid.Validate(host.Name) == nil, "a host's name must not be a UUID")
	faults.If(spec.DisablePowerOff && !spec.Online, "disablePowerOff needs online")
	if hints := spec.RootDeviceHints; hints != nil && hints.DeviceName != "" {
		faults.If(!rootDevice.MatchString(hints.DeviceName), "the root device must be directly in /dev or /dev/disk/by-path")
	}
	if spec.Image != nil {
		_, badURL := url.ParseRequestURI(spec.Image.URL)
		_, _, badChecksum := spec.Image.GetChecksum()
		faults = append(faults, badURL, badChecksum)
	}
	for _, secret := range []*corev1.SecretReference{spec.UserData, spec.NetworkData, spec.MetaData} {
		faults.If(secret != nil && secret.Namespace != "" && secret.Namespace != host.Namespace, "a Secret must be in the host's namespace")
	}
	return faults
}

func annotationFaults(host *metal3.BareMetalHost) (faults operator.Faults) {
	inspect := host.Annotations[metal3.InspectAnnotationPrefix]
	faults.If(inspect != "" && inspect != "disabled", "%s must be empty or disabled", metal3.InspectAnnotationPrefix)
	if saved := host.Annotations[metal3.StatusAnnotation]; saved != "" {
		var status metal3.BareMetalHostStatus
		decoder := json.NewDecoder(strings.NewReader(saved))
		decoder.DisallowUnknownFields()
		faults = append(faults, decoder.Decode(&status))
		faults.If(!slices.Contains(metal3.OperationalStatusAllowed, string(status.OperationalStatus)), "the saved operationalStatus is unknown")
		faults.If(!slices.Contains(metal3.ErrorTypeAllowed, string(status.ErrorType)), "the saved errorType is unknown")
	}
	return faults
}

func changeFaults(old, host *metal3.BareMetalHost) (faults operator.Faults) {
	was, now, state := old.Spec, host.Spec, host.Status.Provisioning.State
	mayMove := state == metal3.StateRegistering || host.Status.OperationalStatus == metal3.OperationalStatusDetached
	faults.If(was.BMC.Address != "" && now.BMC.Address != was.BMC.Address && !mayMove,
		"the BMC's address may change only while the host is registering or detached")
	faults.If(was.BootMACAddress != "" && !strings.EqualFold(now.BootMACAddress, was.BootMACAddress), "bootMACAddress may not change")
	faults.If(was.ExternallyProvisioned != now.ExternallyProvisioned && (was.ExternallyProvisioned || state != metal3.StateAvailable),
		"externallyProvisioned may only be turned on, and only for an available host")
	return faults
}
