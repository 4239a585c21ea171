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

_drop_options := `(?: (?:cascade|constraints|restrict|purge|sync|\w+ identity|(?:with|on cluster) .*))*$`

_database_dropped := concat("", [
	`^drop (?:database|schema|keyspace)(?: if exists)? `, _names, _drop_options,
	`|\.dropdatabase\(`,
])

_row_change := concat("", [
	`^(?:explain analyze )?(?:with .*\) ?)?(?:delete from \S+(?: (?:as )?\w+)?(?:$| (?:returning|where|limit)\b)`,
	`|update \S+(?: (?:as )?\w+)? set .*=)|^with .*\( ?delete from `,
])

_wholesale := concat("|", [
	concat("", [`^(?:drop (?:table(?: if exists)?|owned by)|truncate(?: table)?(?: only)?) `, _names, _drop_options]),
	`^alter table .* drop (?:column |partition |[^\s,]+(?: cascade)?(?:,|$))|^drop user \S+ cascade$`,
	`^flush(?:all|db)\b|^db[.\[].*\.(?:drop\(\)|(?:deletemany|remove)\( ?\{ ?\} ?\))`,
	`^match \(\w+\) (?:detach )?delete \w+$`, # every node of a graph
])

_selective(statement) if {
	regex.match(`\bwhere\b`, regex.replace(statement, `\( ?select [^()]*\)`, ""))
	not regex.match(`\b(?:where|or) \(?(?:true|1|1 ?= ?1|'' ?= ?'')\)?(?: returning .*)?$`, statement)
}

# Statements in lower case, with comments removed and literals emptied, since those may mention anything.
_statements contains statement if {
	some text in _queries
	regex.match(`(?i)drop|truncate|delete|update|flush|remove`, text)
	bare := regex.replace(text, `(')[^']*(')|(")[^"]*(")|(\[)[\w ]*(\])|--.*|(?m:^\s*#.*)|/\*(?s:.*?)\*/`, " $1$2$3$4$5$6")
	spaced := regex.replace(regex.replace(lower(bare), `(?m)^go\s*$`, ";"), `\s+`, " ")
	some part in split(regex.replace(replace(spaced, ". ", "."), _nested_statement, ";$1"), ";")
	statement := trim_space(replace(part, " drop default", ""))
}

# A statement in a block or behind a condition is a statement too.
_nested_statement := `(?:\$\$|\b(?:begin|then|else|is not null)) ((?:drop|truncate|delete from) )`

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

_sql_client := concat("", [
	`(?:psql|mysql|mariadb|sqlite3?|sqlcmd|duckdb|clickhouse(?:-client)?|snowsql|cqlsh|bq`,
	`|mongo(?:sh)?|(?:redis|valkey)-cli|cypher-shell)`,
])
