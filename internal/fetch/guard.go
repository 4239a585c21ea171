package fetch

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"unicode"
)

// Guard refuses a URL that a download may not start at or be redirected to (section 2.2).
// As the section says, it judges addresses that are written out, and resolves no name.
func Guard(u *url.URL) error {
	host := u.Hostname()
	address, err := netip.ParseAddr(host)
	switch {
	case u.Scheme != "https" || host == "":
		return errors.New("must be an https:// URL")
	case u.User != nil:
		return errors.New("must not hold credentials")
	case u.Fragment != "":
		return errors.New("must not have a #fragment")
	case err == nil && isBlocked(address.WithZone("")):
		return errors.New("must not name a loopback, link-local or cloud metadata address")
	case err != nil && !isPlainName(host):
		return errors.New("must name its host in ASCII, or as an IP address in the standard form")
	}
	return nil
}

func isBlocked(address netip.Addr) bool {
	if address.IsLoopback() || address.IsLinkLocalUnicast() || address.IsMulticast() {
		return true
	}
	// The mapped, compatible and NAT64 forms all route to the IPv4 address that they end in.
	if within(address, "::ffff:0:0/96", "::/96", "64:ff9b::/96") {
		bytes := address.As16()
		return isBlocked(netip.AddrFrom4([4]byte(bytes[12:])))
	}
	// "This host", broadcast, and the metadata services of Alibaba Cloud, AWS and Google Cloud that are not link-local.
	return within(address, "0.0.0.0/8", "255.255.255.255/32", "100.100.100.200/32", "fd00:ec2::254/128", "fd20:ce::254/128")
}

func within(address netip.Addr, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if netip.MustParsePrefix(prefix).Contains(address) {
			return true
		}
	}
	return false
}

// isPlainName is false for whatever a resolver or proxy might yet read as an
// address: 2130706433, 0x7f.1, 127.0.0.1. or digits from another script.
func isPlainName(host string) bool {
	host = strings.ToLower(strings.TrimRight(host, "."))
	last := host[strings.LastIndex(host, ".")+1:]
	digits := "0123456789"
	if hex, ok := strings.CutPrefix(last, "0x"); ok {
		last, digits = hex, digits+"abcdef"
	}
	return strings.Trim(last, digits) != "" && !strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII || r == ':' })
}
