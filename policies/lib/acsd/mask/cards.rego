package acsd.mask

_card_mark := "[REDACTED:card]"

_cards(text, rules) := _splice(text, _card_in_context, matches, changes) if {
	rules.cards
	matches := regex.find_n(_card_in_context, text, -1)
	changes := {match: _without_card(match) | some match in matches}
} else := text

# Digits as cards are written: in one run, in fours, or 4-6-5.
_card_like := concat("", [_lead, `(?:`, concat("|", _layouts), `)\b`])

# Each is spelled out in full, which gives the search a long run of bytes to look for.
_layouts contains `[2-6]\d{12,18}`

_layouts contains replace(layout, " ", gap) if {
	some layout in [`(?:[3-6]\d|2[2-7])\d\d \d{4} \d{4} (?:\d{4}(?: \d{3})?|\d{3})`, `3\d{3} \d{6} \d{4,5}`]
	some gap in [`[ .-]`, `  `, ` - `, `\x{a0}`, `[\x{2009}\x{2011}\x{2013}\x{202f}]`]
}

# RE2 cannot look around. So what shows a number to be something else is matched with it, and fails the check.
_card_in_context := concat("|", [
	`(?i:card[ _-]?id)`,
	concat("", [`(?i:(?:\b|_)`, _identifiers, `s?(?:[ _-]?(?:id|number|no\.?))?(?: is)?[\\"' :=#/-]{1,6})\d{13,19}\b`]),
	`\B\+\d{13,14}\b`, # a telephone number
	`\b\d+\.\d{13,19}\b|\b\d{13,19}\.\d+`, # a fraction
	`\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){4,7}`, # an IBAN
	`\b9[2-5]\d\d(?: \d{4}){4} \d\d\b`, # a postal tracking number
	`\b0[\da-f]{6,7}:?(?: [\da-f]{4}){8}\b`, # a line of a hex dump
	_card_like,
])

_identifiers := concat("", [
	`(?:order|ord|tracking|invoice|receipt|booking|confirmation|ticket|transaction|shipment`,
	`|serial|sku|barcode|ean|gtin|isbn|imei|id)`,
])

# One in ten long numbers has a good check digit by chance, so a member that says it is an id is believed.
_is_identifier(name, text) if {
	regex.match(`^\d{13,19}$`, text)
	regex.match(concat("", [`(?i:(?:^|[_-])`, _identifiers, `s?(?:[_-]?(?:number|no))?)$|[a-z]I[dD]s?$`]), name)
	not regex.match(`(?i)card`, name)
}

_without_card(match) := concat("", [lead, _card_mark]) if {
	lead := _lead_of(match)
	written := trim_prefix(match, lead)
	not regex.match(`^\d+\.\d+$|^\+`, written)

	# A last group of three may be part of the number, or the security code after it.
	some number in {written, regex.replace(written, `[ -]\d{3}$`, "")}
	_is_card(regex.replace(number, `[^\dA-Za-z]`, ""))
}

_is_card(digits) if {
	regex.match(_issued, digits)
	_luhn(digits)
	not _is_barcode(digits)
}

# German and Japanese barcodes start as Visa does, and far outnumber its cards of 13 digits.
_is_barcode(digits) if {
	count(digits) == 13
	terms := [term | some i, digit in split(digits, ""); term := to_number(digit) * [1, 3][i % 2]]
	sum(terms) % 10 == 0
}

# The prefixes and lengths that the card networks issue.
_issued := concat("", [
	`^(?:4\d{12}(?:\d{3}){0,2}`, # Visa
	`|(?:5[0-8]|2[2-7])\d{14}`, # Mastercard, Maestro, Mir
	`|3[47]\d{13}`, # American Express
	`|3[0689]\d{12}(?:\d\d)?`, # Diners Club
	`|(?:35|6[02-7])\d{14}(?:\d{3})?)$`, # JCB, Discover, UnionPay, RuPay
])

_luhn(digits) if {
	terms := [_luhn_terms[digit][i % 2] | some i, digit in array.reverse(split(digits, ""))]
	sum(terms) % 10 == 0
}

# What a digit adds to the sum as it stands, and when it is doubled.
_luhn_terms := {
	"0": [0, 0], "1": [1, 2], "2": [2, 4], "3": [3, 6], "4": [4, 8],
	"5": [5, 1], "6": [6, 3], "7": [7, 5], "8": [8, 7], "9": [9, 9],
}
