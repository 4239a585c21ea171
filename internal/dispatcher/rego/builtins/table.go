package builtins

import (
	"strings"
	"sync"

	"acsd/internal/value"
)

// builtin is the outcome of reviewing one of OPA's. The zero builtin is OPA's
// own, and was found to need no more than time and memory linear in its operands.
type builtin struct {
	refused string // why no policy may call it

	guard   guard    // runs first
	native  Func     // replaces OPA's, unless it returns errNotNative
	prepare preparer // makes native for one call site

	anyOperands bool // may have an answer for types other than the declared ones
	clock       bool // reads the snapshot's timestamp
	diagnostic  bool // does nothing, except in the interpreter

	fails string // what an error from OPA's means
	note  string // for docs/builtins.md
}

type (
	guard    func(m *Meter, args []value.Value) error
	preparer func(known []value.Value, options Options) (Func, error)
)

// atMost limits the bytes of text in each of the first operands.
func atMost(limits ...int) guard {
	return func(m *Meter, args []value.Value) error {
		for i, limit := range limits {
			size, err := m.weigh(args[i])
			if err != nil {
				return err
			}
			if size.bytes > limit {
				return limitf("operand %d is over the limit of %d KiB", i+1, limit>>10)
			}
		}
		return nil
	}
}

func succeed(*Meter, []value.Value) (value.Value, error) { return value.Bool(true), nil }

// rows maps names, separated by spaces, to their review.
type rows = map[string]builtin

// table is the allowlist. A builtin that an upgrade of OPA adds is refused until it has a row.
var table func() map[string]builtin

func init() {
	table = sync.OnceValue(func() map[string]builtin {
		byName := map[string]builtin{}
		for _, group := range []rows{language(), numeric(), textual(), structural(), encodings(), temporal(), security(), refusals()} {
			for names, b := range group {
				for name := range strings.FieldsSeq(names) {
					byName[name] = b
				}
			}
		}
		return byName
	})
}

func language() rows {
	const ordered = "Operands of different types are an error."
	return rows{
		"equal eq": {native: equal},
		"neq":      {native: notEqual},
		"lt":       {prepare: ordering(true, false, false), note: ordered},
		"lte":      {prepare: ordering(true, true, false), note: ordered},
		"gt":       {prepare: ordering(false, false, true), note: ordered},
		"gte":      {prepare: ordering(false, true, true), note: ordered},

		"internal.member_2":        {native: member, note: "As in OPA, nothing is in a string or a number."},
		"internal.member_3":        {native: memberWithKey},
		"internal.template_string": {fails: "a template string has more than one value"},

		"is_null":    {native: isKind(value.NullKind)},
		"is_boolean": {native: isKind(value.BoolKind)},
		"is_number":  {native: isKind(value.NumberKind)},
		"is_string":  {native: isKind(value.StringKind)},
		"is_array":   {native: isKind(value.ArrayKind)},
		"is_object":  {native: isKind(value.ObjectKind)},
		"is_set":     {native: isKind(value.SetKind)},
		"type_name":  {native: typeName},
		"cast_set":   {native: toSet},
		"cast_array cast_boolean cast_null cast_object cast_string": {},

		"assign rego.metadata.chain rego.metadata.rule": {note: "Resolved at load."},
		"print trace internal.print internal.test_case": {native: succeed, diagnostic: true, note: "Writes nothing when serving."},
	}
}

func numeric() rows {
	const ranged = "The result must fit the budget."
	return rows{
		"plus":             {native: arithmetic(add)},
		"minus":            {native: minus},
		"mul":              {native: arithmetic(multiply)},
		"div":              {native: arithmetic(divide), fails: "division by zero"},
		"rem":              {native: arithmetic(remainder), fails: "the operands must be integers, and the second not zero"},
		"round ceil floor": {native: rounded},
		"abs":              {native: absolute},
		"sum":              {native: sum, fails: "every element must be a number"},
		"product":          {native: product, guard: guardProduct, fails: "every element must be a number", note: "The sizes of the exponents of the factors may add up to 8,192."},
		"to_number":        {native: toNumber, note: "Hexadecimal is an error. `+5`, `007` and `.5` are respelled as JSON."},
		"bits.lsh":         {guard: guardShift, note: "Shifts by at most 16,384."},

		"numbers.range numbers.range_step": {native: numberRange, fails: "the operands must be integers, and a step positive", note: ranged},
		"units.parse units.parse_bytes":    {guard: guardUnits, fails: "the string is not a number with a known unit", note: "The limits on numbers apply to the text."},

		"format_int bits.and bits.or bits.xor bits.negate bits.rsh": {},
	}
}

func textual() rows {
	const (
		searched = "A needle over 256 bytes that nearly matches in many places is over the step limit."
		regex    = "A constant pattern that does not compile is a load error."
	)
	first := []int{0}
	return rows{
		"concat":            {native: concat},
		"contains":          {native: test(strings.Contains), guard: guardSearch, note: searched},
		"strings.count":     {native: countOccurrences, guard: guardSearch, note: searched},
		"indexof":           {native: indexOf, note: searched},
		"indexof_n":         {native: indexOfAll, note: searched},
		"split":             {native: split, guard: guardSearch, note: searched},
		"strings.split_n":   {native: splitN, guard: guardSearch, note: searched},
		"replace":           {native: replace, guard: guardSearch, note: searched},
		"strings.replace_n": {native: replaceMany, note: "A long key on a long text is over the step limit."},
		"startswith":        {native: test(strings.HasPrefix)},
		"endswith":          {native: test(strings.HasSuffix)},
		"lower":             {native: recase(strings.ToLower)},
		"upper":             {native: recase(strings.ToUpper)},
		"substring":         {native: substring},
		"trim":              {native: trim(strings.Trim), guard: guardCutset, note: longCutset},
		"trim_left":         {native: trim(strings.TrimLeft), guard: guardCutset, note: longCutset},
		"trim_right":        {native: trim(strings.TrimRight), guard: guardCutset, note: longCutset},
		"trim_prefix":       {native: trim(strings.TrimPrefix)},
		"trim_suffix":       {native: trim(strings.TrimSuffix)},
		"trim_space":        {native: trim(trimSpace)},
		"sprintf":           {guard: guardFormat, note: "Widths and repeated operands must fit the budget."},

		"strings.any_prefix_match":        {native: anyAffix(strings.HasPrefix)},
		"strings.any_suffix_match":        {native: anyAffix(strings.HasSuffix)},
		"strings.reverse glob.quote_meta": {},

		"regex.match re_match":             {prepare: matcher{from: first, run: matchOperand(1)}.prepare, note: regex},
		"regex.find_n":                     {prepare: matcher{from: first, run: regexFind(false)}.prepare, note: regex},
		"regex.find_all_string_submatch_n": {prepare: matcher{from: first, run: regexFind(true)}.prepare, note: regex},
		"regex.split":                      {prepare: matcher{from: first, run: regexSplit}.prepare, note: regex},
		"regex.replace":                    {prepare: matcher{from: []int{1}, run: regexReplace}.prepare, note: regex},
		"regex.template_match":             {prepare: matcher{[]int{0, 2, 3}, templateExpression, matchOperand(1)}.prepare, note: regex},
		"glob.match":                       {prepare: matcher{[]int{0, 1}, globExpression, matchOperand(2)}.prepare, note: "Runs as a regular expression. " + regex},
		"regex.is_valid":                   {native: validity(regexCompile), anyOperands: true, note: "A pattern past the size limits is an error, not false."},
	}
}

const longCutset = "A long cutset on a long text is over the step limit."

func structural() rows {
	const paths = "At most 5,792 paths."
	return rows{
		"count":         {native: count},
		"max":           {native: extreme(1)},
		"min":           {native: extreme(-1)},
		"sort":          {native: sorted},
		"all any":       {},
		"array.concat":  {native: arrayConcat},
		"array.flatten": {native: arrayFlatten},
		"array.reverse": {native: arrayReverse},
		"array.slice":   {native: arraySlice},
		"or":            {native: union},
		"and":           {native: intersection},
		"set_diff":      {native: difference},
		"union":         {native: ofElements(value.SetKind, union)},
		"intersection":  {native: ofElements(value.SetKind, intersection)},

		"object.get":     {native: objectGet},
		"object.keys":    {native: objectKeys},
		"object.filter":  {native: objectSelect(true)},
		"object.remove":  {native: objectSelect(false)},
		"object.union":   {native: objectUnion},
		"object.union_n": {native: ofElements(value.ObjectKind, objectUnion)},
		"object.subset":  {guard: guardSubset, note: "A long array within a long array is over the step limit."},

		"json.filter json.remove": {guard: guardPaths, note: paths},
		"json.patch":              {native: jsonPatch, note: "The result, with every copy written out, must fit the budget. Each operation sees the last one's result, where OPA can still read an array element that was removed."},

		"walk":                  {native: walkPairs},
		"graph.reachable":       {native: reachable},
		"graph.reachable_paths": {native: reachablePaths, note: "The paths must fit the budget, and none may pass 10,000 nodes."},
	}
}

func encodings() rows {
	const (
		ambiguous = "A duplicate key or a breached limit is an error, not false."
		schemas   = "At most 1 MiB. A `$ref` must point into its own schema, without a cycle. No `format: regex`."
	)
	return rows{
		"json.unmarshal":            {native: jsonUnmarshal, note: "Reads as a snapshot is read: duplicate keys, lone surrogates and invalid UTF-8 are errors, and fractions are doubles."},
		"json.is_valid":             {native: validity(jsonUnmarshal), anyOperands: true, note: ambiguous},
		"json.marshal":              {native: jsonMarshal},
		"json.marshal_with_options": {guard: guardJSONOptions, note: "The indentation must fit the budget."},
		"yaml.unmarshal":            {native: yamlUnmarshal, fails: "the text is not YAML that JSON can express", note: "At most 1 MiB. Aliases must fit the budget. A duplicate key is an error."},
		"yaml.is_valid":             {native: validity(yamlUnmarshal), anyOperands: true, note: ambiguous},
		"yaml.marshal":              {guard: guardYAMLMarshal, note: "Some 250,000 values are over the step limit."},

		"json.match_schema":  {native: matchSchema, anyOperands: true, fails: "the document is not JSON or the schema is not valid", note: schemas + " The document's size times the schema's checks must fit the budget."},
		"json.verify_schema": {native: verifySchema, anyOperands: true, note: schemas},

		"graphql.parse_query graphql.parse_schema": {guard: guardGraphQL, fails: "the text is not GraphQL", note: "At most 64 KiB, and less if it has many comments."},

		"base64.encode base64.decode base64url.encode base64url.encode_no_pad base64url.decode hex.encode hex.decode": {},
		"urlquery.encode urlquery.decode urlquery.decode_object uri.parse uuid.parse":                                 {},

		"urlquery.encode_object":                         {guard: guardQuery, note: "Repeated keys must fit the budget."},
		"base64.is_valid uri.is_valid net.cidr_is_valid": {anyOperands: true},
		"semver.compare":                                 {guard: atMost(shortText, shortText), note: "At most 64 KiB."},
		"semver.is_valid":                                {guard: atMost(shortText), anyOperands: true, note: "At most 64 KiB."},

		"net.cidr_contains net.cidr_overlap net.cidr_intersects": {fails: "an operand is not an address or a CIDR"},

		"net.cidr_contains_matches": {native: cidrMatches, note: "An operand of the wrong type is an error, not an empty set."},
		"net.cidr_expand":           {guard: guardExpansion, note: "At most 262,144 addresses."},
		"net.cidr_merge":            {guard: guardMerge, note: "At most 46,000 networks."},
	}
}

// shortText limits what is a word or a line in any real use.
const shortText = 64 << 10

func temporal() rows {
	group := rows{
		"time.now_ns":            {native: timeNow, clock: true, note: "The snapshot's timestamp."},
		"time.parse_rfc3339_ns":  {native: parseRFC3339},
		"time.parse_ns":          {native: parseWithLayout, note: "An abbreviation such as `EST` has no offset, whatever the host's zone."},
		"time.parse_duration_ns": {guard: atMost(1 << 10), fails: "the string is not a duration", note: "At most 1 KiB."},
	}
	for name := range strings.FieldsSeq("time.add_date time.clock time.date time.diff time.format time.weekday") {
		group[name] = zoned(name)
	}
	return group
}

func security() rows {
	const (
		sizes   = "At most 256 KiB of token and 64 KiB of keys."
		chains  = "At most 64 KiB."
		byClock = " Checks dates against the snapshot's timestamp"
	)
	token, certificates := atMost(maxTokenBytes, maxCertificateBytes), atMost(maxCertificateBytes)
	return rows{
		"crypto.md5 crypto.sha1 crypto.sha256 crypto.hmac.equal":                 {},
		"crypto.hmac.md5 crypto.hmac.sha1 crypto.hmac.sha256 crypto.hmac.sha512": {},

		"crypto.parse_private_keys crypto.x509.parse_rsa_private_key":          {guard: atMost(maxPrivateKeyBytes), note: "At most 8 KiB."},
		"crypto.x509.parse_certificates crypto.x509.parse_certificate_request": {guard: certificates, note: chains},

		"crypto.x509.parse_keypair": {guard: atMost(maxCertificateBytes, maxPrivateKeyBytes), note: "At most 64 KiB of certificates and 8 KiB of key."},
		"crypto.x509.parse_and_verify_certificates": {
			guard: certificates, native: verifyChain, clock: true, note: chains + byClock + ".",
		},
		"crypto.x509.parse_and_verify_certificates_with_options": {
			guard: certificates, native: verifyChainWithOptions, clock: true, note: chains + byClock + ", unless given `CurrentTime`.",
		},

		"providers.aws.sign_req": {guard: guardEncodable, note: "The body must fit the budget as JSON."},

		"io.jwt.encode_sign io.jwt.encode_sign_raw": {prepare: prepareSigning, guard: guardSigning, note: "Only HS, RS and EdDSA, whose signatures are not random. At most 256 KiB of payload and 8 KiB of key."},

		"io.jwt.decode":        {guard: atMost(maxTokenBytes), note: "At most 256 KiB."},
		"io.jwt.decode_verify": {guard: token, native: verifyToken, clock: true, note: sizes + byClock + ", unless given `time`."},
		`io.jwt.verify_hs256 io.jwt.verify_hs384 io.jwt.verify_hs512 io.jwt.verify_rs256 io.jwt.verify_rs384 io.jwt.verify_rs512
		 io.jwt.verify_ps256 io.jwt.verify_ps384 io.jwt.verify_ps512 io.jwt.verify_es256 io.jwt.verify_es384 io.jwt.verify_es512
		 io.jwt.verify_eddsa`: {guard: token, note: sizes},
	}
}

func refusals() rows {
	return rows{
		"http.send net.lookup_ip_addr": {refused: "it uses the network; have an annotator fetch what the policy needs"},
		"opa.runtime":                  {refused: "it reads the server's environment; put settings in the bundle's data"},
		"rand.intn uuid.rfc4122":       {refused: "it is random, so a verdict could not be replayed"},
		"strings.render_template":      {refused: "a template can loop for ever; use sprintf or a template string"},
		"regex.globs_match":            {refused: "it backtracks, so two short operands can take for ever"},
		"rego.parse_module":            {refused: "Rego's parser backtracks, and was not written for hostile text"},

		"graphql.is_valid graphql.parse graphql.parse_and_verify graphql.schema_is_valid": {
			refused: "the time that validation takes is not bounded by the size of the text; graphql.parse_query only parses",
		},
	}
}
