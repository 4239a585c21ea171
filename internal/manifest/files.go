package manifest

import (
	"iter"
	"slices"
	"strings"

	"acsd/internal/source"
	"acsd/internal/value"
)

// section is a kind of definition, as the members of it that name files.
type section []string

var (
	policySection    = section{"bundle", "data", "data_paths", "policy_path", "entities_path", "schema_path", "snapshot_schema"}
	annotatorSection = section{"system_prompt_file"}
	toolSection      = section{"args_schema"}
	resolverSection  = section{"keys", "revoked"}
)

// files returns the strings in a definition that name files.
func (s section) files(definition source.Node) (names []source.Node) {
	for _, member := range s {
		names = append(names, definition.Member(member).Elements()...)
	}
	return slices.DeleteFunc(names, func(n source.Node) bool { return n.Kind() != value.StringKind })
}

func approvalFiles(approval source.Node) (names []source.Node) {
	for _, resolver := range approval.Member("resolvers").Entries() {
		if resolver.Get("type").Str() == "signed_grant" { // the members of any other are the host's
			names = append(names, resolverSection.files(resolver)...)
		}
	}
	return names
}

// sameFiles reports whether two definitions that read alike also name the same files, their paths being relative.
func sameFiles(a, b []source.Node) bool {
	return slices.EqualFunc(a, b, func(a, b source.Node) bool { return a.Path() == b.Path() })
}

// refuseLocalAccess keeps a document that came from a URL away from this machine's files and environment (section 2.3).
func refuseLocalAccess(doc source.Node) error {
	var problems source.Problems
	files := approvalFiles(doc.Member("approval"))
	for definition, kind := range allDefinitions(doc) {
		files = append(files, kind.files(definition)...)
		for name, member := range definition.Entries() {
			if name == "api_key_env" || strings.HasPrefix(name, "aws_") && strings.HasSuffix(name, "_env") {
				problems.Add(member.Errorf("a manifest from a URL cannot read the environment"))
			}
		}
	}
	for _, file := range files {
		problems.Add(file.Errorf("a manifest from a URL cannot name a file"))
	}
	return problems.Err()
}

// allDefinitions yields the policies, annotators and tools of one document, and its bindings.
func allDefinitions(doc source.Node) iter.Seq2[source.Node, section] {
	return func(yield func(source.Node, section) bool) {
		more := true
		each := func(group source.Node, kind section) {
			for _, definition := range group.Entries() {
				more = more && yield(definition, kind)
			}
		}
		each(doc.Member("policies"), policySection)
		each(doc.Member("annotators"), annotatorSection)
		each(doc.Member("tools"), toolSection)
		for _, point := range doc.Member("intervention_points").Entries() {
			each(point.Member("annotations"), annotatorSection)
			more = more && yield(point.Member("policy"), policySection)
		}
	}
}
