package main

import (
	"encoding/json"
	"errors"
	"net/netip"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"lab/metal3/operator"
)

func validate(request admission.Request) error {
	var ironic operator.Ironic
	if err := json.Unmarshal(request.Object.Raw, &ironic); err != nil {
		return err
	}
	var faults operator.Faults
	spec, network := ironic.Spec, ironic.Spec.Networking
	addresses := []string{network.IPAddress, network.ExternalIP}
	faults.If(spec.HighAvailability, "highAvailability is behind a feature gate")
	faults.If(!slices.Contains([]string{"", "latest", "33.0", "34.0", "35.0"}, spec.Version), "there is no version %s", spec.Version)
	faults.If(network.IPAddressManager == "keepalived" && (network.IPAddress == "" || network.Interface == ""),
		"keepalived needs ipAddress and interface")
	if dhcp := network.DHCP; dhcp != nil {
		addresses = append(addresses, dhcp.DNSAddress, dhcp.GatewayAddress)
		faults.If(network.IPAddress == "" && network.Interface == "" && len(network.MACAddresses) == 0,
			"dhcp needs ipAddress, interface or macAddresses")
		faults.If(dhcp.ServeDNS && dhcp.DNSAddress != "", "dhcp has both serveDNS and dnsAddress")
		subnet, _ := netip.ParsePrefix(dhcp.NetworkCIDR)
		holds := func(text string) bool {
			address, _ := netip.ParseAddr(text)
			return subnet.Contains(address)
		}
		faults.If(!holds(dhcp.RangeBegin) || !holds(dhcp.RangeEnd), "dhcp.networkCIDR must hold rangeBegin and rangeEnd")
		faults.If(network.IPAddress != "" && !holds(network.IPAddress), "dhcp.networkCIDR must hold ipAddress")
	}
	for _, address := range addresses {
		_, err := netip.ParseAddr(address)
		faults.If(address != "" && err != nil, "%s is not an IP address", address)
	}
	return errors.Join(faults...)
}
