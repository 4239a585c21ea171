# METADATA
# description: |
#   Checks that a record belongs to the caller. The host puts both in the snapshot.
#   An absent record and a foreign one get the same verdict, so a caller cannot probe for ids.
package acsd.tenancy

import data.acsd.fields
import data.acsd.verdicts

# METADATA
# description: |
#   Allows if the snapshot's member named record is the one that the argument named id asks for,
#   and is in the caller's tenant.
same_tenant(record, id) := verdicts.allow if {
	found := fields.snapshot(record)
	fields.same_id(found.id, fields.target(id))
	fields.same_id(found.tenant, input.snapshot.caller.tenant)
} else := _not_found

# METADATA
# description: As same_tenant, and the record's owner must be the calling user.
owned(record, id) := verdicts.allow if {
	same_tenant(record, id) == verdicts.allow
	fields.same_id(fields.snapshot(record).owner, input.snapshot.caller.user)
} else := _not_found

_not_found := verdicts.deny("not_found", "There is no such record.")
