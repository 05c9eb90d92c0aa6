// Package address puts a floating IPv4 address on an interface, and tells the network.
package address

import (
	"context"
	"fmt"
	"log"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/vishvananda/netlink"
)

// ETH_P_ARP in network byte order, on a little-endian machine.
const arpProtocol = 0x0608

// Floating is an address, and the interface that holds it while it is on this node.
type Floating struct {
	link    netlink.Link
	address *netlink.Addr
}

// On fails if the interface does not exist or is down.
func On(device, cidr string) (*Floating, error) {
	link, err := netlink.LinkByName(device)
	if err != nil {
		return nil, fmt.Errorf("interface %s: %w", device, err)
	}
	if state := link.Attrs().OperState; state != netlink.OperUp && state != netlink.OperUnknown {
		return nil, fmt.Errorf("interface %s is %s", device, state)
	}
	address, err := netlink.ParseAddr(cidr)
	return &Floating{link, address}, err
}

// Hold adds the address and announces it, until the context ends. It does not remove it.
func (f *Floating) Hold(ctx context.Context) error {
	log.Printf("holding %s on %s", f.address.IPNet, f.link.Attrs().Name)
	for ctx.Err() == nil {
		if err := netlink.AddrReplace(f.link, f.address); err != nil {
			return err
		}
		if err := f.announce(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(3 * time.Second):
		}
	}
	return nil
}

// Release removes the address, if the interface has it.
func (f *Floating) Release() {
	if netlink.AddrDel(f.link, f.address) == nil {
		log.Printf("released %s", f.address.IPNet)
	}
}

// announce broadcasts a gratuitous ARP request.
func (f *Floating) announce() error {
	socket, err := syscall.Socket(syscall.AF_PACKET, syscall.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(socket)
	ip := f.address.IP.To4()
	ethernetIPv4Request := []byte{0, 1, 8, 0, 6, 4, 0, 1}
	packet := slices.Concat[[]byte](ethernetIPv4Request, f.link.Attrs().HardwareAddr, ip, make(net.HardwareAddr, 6), ip)
	everyone := [8]byte{255, 255, 255, 255, 255, 255}
	return syscall.Sendto(socket, packet, 0,
		&syscall.SockaddrLinklayer{Protocol: arpProtocol, Ifindex: f.link.Attrs().Index, Halen: 6, Addr: everyone})
}
