// Package checkpoints holds the eight checkpoints and the pipeline that
// evaluates one of them (specification sections 4 to 7).
package checkpoints

// The checkpoints at which a tool is projected.
const (
	PreToolCall  = "pre_tool_call"
	PostToolCall = "post_tool_call"
)

// Names lists the checkpoints in the order that an agent meets them.
var Names = []string{
	"agent_startup", "input", "pre_model_call", "post_model_call", PreToolCall, PostToolCall, "output", "agent_shutdown",
}

// Mode says whether the host will act on the verdict (section 5).
type Mode uint8

// The two modes.
const (
	Enforce Mode = iota
	EvaluateOnly
)

// Modes lists both modes, by value.
var Modes = [...]Mode{Enforce, EvaluateOnly}

func (m Mode) String() string { return [...]string{"enforce", "evaluate_only"}[m] }
