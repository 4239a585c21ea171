# METADATA
# description: |
#   Information flow control (specification section 11): data may reach only a sink
#   whose clearance dominates every label in snapshot.ifc.source_labels.
package acsd.ifc

import data.acsd.verdicts

# METADATA
# description: The specification's lattice. A lattice maps each label to the labels just below it.
levels := {"public": [], "internal": ["public"], "confidential": ["internal"], "secret": ["confidential"]}

# METADATA
# description: The verdict for a flow into the current tool, whose catalog entry gives its clearance.
to_tool(lattice) := to_sink(input.tool.clearance, lattice) if {
	input.tool.clearance
} else := _violation

# METADATA
# description: The verdict for a flow into a sink with that clearance. An allow carries result_labels.
to_sink(clearance, lattice) := {"decision": "allow", "result_labels": _highest(labels, lattice)} if {
	is_object(lattice)
	is_array(input.snapshot.ifc.source_labels)
	labels := {label | some label in input.snapshot.ifc.source_labels}
	count(labels) > 0
	count(labels - graph.reachable(lattice, {clearance})) == 0
} else := _violation

_violation := verdicts.deny("ifc_clearance_violation", "The data's labels are unknown or above the sink's clearance.")

# Incomparable labels are all kept, since neither stands for the other.
_highest(labels, lattice) := [label |
	some label in labels
	above := {other | some other in labels; label in graph.reachable(lattice, {other})}
	count(above - graph.reachable(lattice, {label})) == 0
]
