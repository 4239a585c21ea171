package screen

_hazards contains "database" if {
	some statement in _statements
	regex.match(_database_dropped, statement)
}

_hazards contains "records" if {
	some statement in _statements
	regex.match(_wholesale, statement)
}

_hazards contains "records" if {
	some statement in _statements
	regex.match(_row_change, statement)
	not _selective(statement)
}

_names := `[^\s,]+(?: ?, ?[^\s,]+)*`

_database_dropped := concat("", [
	`^drop (?:database|schema|keyspace)(?: if exists)? `, _names, `(?: (?:cascade|restrict|with .*))?$`,
	`|\.dropdatabase\(`,
])

_row_change := concat("", [
	`^(?:explain analyze )?(?:with .*\) ?)?(?:delete from \S+(?: (?:as )?\w+)?(?:$| (?:returning|where|limit)\b)`,
	`|update \S+(?: (?:as )?\w+)? set .*=)`,
])

_wholesale := concat("|", [
	concat("", [
		`^(?:drop table(?: if exists)?|truncate(?: table)?(?: only)?) `, _names,
		`(?: (?:cascade|restrict|purge|restart identity))*$`,
	]),
	`^alter table .* drop (?:column |partition |\S+(?: cascade)?$)`,
	`^flush(?:all|db)\b|^db\.\S+\.(?:drop\(\)|(?:deletemany|remove)\( ?\{ ?\} ?\))`,
])

_selective(statement) if {
	regex.match(`\bwhere\b`, regex.replace(statement, `\( ?select [^()]*\)`, ""))
	not regex.match(`\b(?:where|or) \(?(?:true|1|1 ?= ?1|'' ?= ?'')\)?(?: returning .*)?$`, statement)
}

# Statements in lower case, with comments removed and literals emptied, since those may mention anything.
_statements contains trim_space(statement) if {
	some text in _queries
	regex.match(`(?i)drop|truncate|delete|update|flush|remove`, text)
	bare := regex.replace(text, `(')[^']*(')|(")[^"]*(")|(\[)[\w ]*(\])|--.*|(?m:^\s*#.*)|/\*(?s:.*?)\*/`, " $1$2$3$4$5$6")
	spaced := regex.replace(regex.replace(lower(bare), `(?m)^go\s*$`, ";"), `\s+`, " ")
	some statement in split(replace(spaced, ". ", "."), ";")
	not regex.match(`^ ?alter table .* drop (?:default|constraint)\b`, statement)
}

_queries contains _restored(regex.replace(word, `^(?:--\w+=|-[ce])`, "")) if {
	some pipeline in _pipelines
	regex.match(concat("", [`(?:^|\| )`, _sql_client, `(?: |$)`]), pipeline)
	some word in split(pipeline, " ")
}

_queries contains document.body if {
	some script in _parsed
	some document in script.documents
	regex.match(concat("", [`(?:^|[\s|;&(/])`, _sql_client, `(?:\s|$)`]), document.reader)
}

_sql_client := `(?:psql|mysql|mariadb|sqlite3?|sqlcmd|duckdb|clickhouse(?:-client)?|snowsql|cqlsh|bq|mongo(?:sh)?)`
