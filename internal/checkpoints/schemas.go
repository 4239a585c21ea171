package checkpoints

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"acsd/internal/schema"
	"acsd/internal/source"
	"acsd/internal/value"
	"acsd/internal/verdict"
)

// The reasons for failing a schema. They are the operator's rules speaking, so they are not runtime errors.
const (
	InvalidArguments verdict.Reason = "invalid_arguments"
	InvalidSnapshot  verdict.Reason = "invalid_snapshot"
)

var standardArguments, _ = value.ParsePath("$.tool_call.args")

// argumentsPath returns where a tool's arguments are: at the policy target,
// unless that is only a part of tool_call.args, or a whole that holds it.
func argumentsPath(target value.Path) value.Path {
	n := min(len(target.Steps), len(standardArguments.Steps))
	if slices.EqualFunc(target.Steps[:n], standardArguments.Steps[:n], value.Equal) {
		return standardArguments
	}
	return target
}

func (e *evaluation) checkSchemas() error {
	if err := e.conforms(e.point.snapshotSchema, InvalidSnapshot, "snapshot", e.Snapshot); err != nil {
		return err
	}
	return e.checkArguments("arguments", e.Snapshot)
}

func (e *evaluation) checkArguments(what string, snapshot value.Value) error {
	if e.Checkpoint != PreToolCall || e.tool.arguments == nil {
		return nil
	}
	arguments, err := e.point.arguments.Resolve(snapshot)
	if err != nil {
		return InvalidArguments.Errorf("%s are missing at %s", what, e.point.arguments)
	}
	return e.conforms(e.tool.arguments, InvalidArguments, what, arguments)
}

func (e *evaluation) conforms(s *schema.Schema, reason verdict.Reason, what string, v value.Value) error {
	if s == nil {
		return nil
	}
	_, err := e.limits.Slots.Run(e.ctx, e.Deadline, func(context.Context) (_ value.Value, err error) {
		if err = s.Check(what, v); errors.Is(err, value.ErrLimit) {
			err = verdict.ResourceLimitExceeded.Errorf("%w", err)
		} else if err != nil {
			err = reason.Errorf("%w", err)
		}
		return v, err
	})
	return err
}

func (c *compiler) schema(in source.Node, member string) *schema.Schema {
	c.problems.Add(in.Open(member))
	if !in.Get(member).Defined() { // left empty, it is a mistake that would let anything through
		return nil
	}
	c.hasSchemas = true
	compiled, err := c.schemas.Compile(in.Member(member))
	c.problems.Add(err)
	return compiled
}

// fieldRead is one place in a policy that reads a field of its input.
type fieldRead struct {
	file string
	line int
	path string
}

// noteRead records why a checkpoint's schemas rule out a field that its policy reads.
// A rule may serve several checkpoints, and one at which the field can exist clears it.
func (c *compiler) noteRead(p *point, path []string, file string, line int) {
	read := fieldRead{file, line, strings.Join(path, ".")}
	if earlier, noted := c.reads[read]; !noted || earlier != "" {
		c.reads[read] = c.ruledOut(p, path)
	}
}

func (c *compiler) ruledOut(p *point, path []string) string {
	var inSnapshot []string
	switch {
	case len(path) > 1 && path[0] == "annotations":
		return c.misspelledAnnotator(path[1])
	case len(path) > 1 && path[0] == "snapshot":
		inSnapshot = path[1:]
	case len(path) > 2 && path[0] == "policy_target" && path[1] == "value":
		inSnapshot = append(names(p.Target), path[2:]...)
	}
	if slices.Contains(inSnapshot, "") { // an index, which schemas are not followed through
		return ""
	}
	if problem := lacking("the snapshot_schema", inSnapshot, p.snapshotSchema); problem != "" {
		return problem
	}
	arguments := names(p.arguments)
	if p.name.Str() != PreToolCall || len(inSnapshot) < len(arguments) || !slices.Equal(inSnapshot[:len(arguments)], arguments) {
		return ""
	}
	var schemas []*schema.Schema
	for _, t := range c.runtime.tools {
		schemas = append(schemas, t.arguments)
	}
	return lacking("every tool's args_schema", inSnapshot[len(arguments):], schemas...)
}

// misspelledAnnotator words the problem only for a near miss, since a shared policy may read annotations that are optional.
func (c *compiler) misspelledAnnotator(name string) string {
	declared := slices.Sorted(maps.Keys(c.manifest.Annotators))
	if slices.Contains(declared, name) || source.Nearest(name, declared) == "" {
		return ""
	}
	return "the policy reads the annotation " + name + ", which the manifest does not declare" + source.Suggest(name, declared)
}

// lacking words the problem if all of the schemas rule out path.
func lacking(what string, path []string, schemas ...*schema.Schema) string {
	deepest, known := -1, []string(nil)
	for _, s := range schemas {
		if s == nil {
			return ""
		}
		at, others, lacks := s.Lacks(path)
		switch {
		case !lacks:
			return ""
		case at > deepest:
			deepest, known = at, others
		case at == deepest:
			known = append(known, others...)
		}
	}
	if deepest < 0 {
		return ""
	}
	slices.Sort(known)
	return fmt.Sprintf("%s rules out the field %s%s", what, strings.Join(path[:deepest+1], "."), source.Suggest(path[deepest], slices.Compact(known)))
}

func names(path value.Path) []string {
	names := make([]string, len(path.Steps))
	for i, step := range path.Steps {
		names[i] = step.Str()
	}
	return names
}
