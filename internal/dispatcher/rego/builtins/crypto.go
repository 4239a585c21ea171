package builtins

import (
	"strings"

	"acsd/internal/value"
)

// Limits on text that holds keys. The work on a key grows with the square of its length, or the cube if it is private.
const (
	maxTokenBytes       = 256 << 10
	maxCertificateBytes = 64 << 10
	maxPrivateKeyBytes  = 8 << 10
)

// withTime returns options that tell the time under that name, from the snapshot if they did not already.
func (m *Meter) withTime(options value.Value, name string) (value.Value, error) {
	// To io.jwt.decode_verify, -1 means that none was given.
	if given := options.Get(name); given.Defined() && given.Float64() != -1 {
		return options, nil
	}
	now, err := m.now()
	return options.With(value.String(name), now), err
}

// prepareSigning refuses at load what guardSigning would at every call.
func prepareSigning(known []value.Value, _ Options) (Func, error) {
	if len(known) == 0 {
		return nil, nil
	}
	return nil, checkAlgorithm(known[0])
}

func guardSigning(m *Meter, args []value.Value) error {
	if err := atMost(maxPrivateKeyBytes, maxTokenBytes, maxPrivateKeyBytes)(m, args); err != nil {
		return err
	}
	if err := guardEncodable(m, args); err != nil {
		return err
	}
	return checkAlgorithm(args[0])
}

func checkAlgorithm(header value.Value) error {
	if header.Kind() == value.StringKind {
		var err error
		if header, err = value.Parse([]byte(header.Str())); err != nil {
			return failf("the header is not JSON")
		}
	}
	if name := header.Get("alg").Str(); strings.HasPrefix(name, "ES") || strings.HasPrefix(name, "PS") {
		return haltf("ES and PS signatures are random, so a verdict could not be replayed")
	}
	return nil
}

func verifyToken(m *Meter, args []value.Value) (value.Value, error) {
	constraints, err := m.withTime(args[1], "time")
	if err != nil {
		return value.Value{}, err
	}
	return m.adapt("io.jwt.decode_verify", args[0], constraints)
}

func verifyChainWithOptions(m *Meter, args []value.Value) (value.Value, error) {
	options, err := m.withTime(args[1], "CurrentTime")
	if err != nil {
		return value.Value{}, err
	}
	return m.adapt("crypto.x509.parse_and_verify_certificates_with_options", args[0], options)
}

// verifyChain stands in for OPA's, which takes no time and describes certificates as parse_certificates does.
func verifyChain(m *Meter, args []value.Value) (value.Value, error) {
	result, err := verifyChainWithOptions(m, []value.Value{args[0], value.Object()})
	if err != nil || !result.Items()[0].True() {
		return result, err
	}
	described, err := m.adapt("crypto.x509.parse_certificates", args[0])
	var chain []value.Value
	for _, verified := range result.Items()[1].Items() {
		for _, certificate := range described.Items() {
			if value.Equal(certificate.Get("Raw"), verified.Get("Raw")) {
				chain = append(chain, certificate)
				break
			}
		}
	}
	return value.Array(value.Bool(true), value.Array(chain...)), err
}
