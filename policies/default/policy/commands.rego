package screen

_hazards contains hazard if {
	some command in _commands
	regex.match(_any_listed, command)
	not regex.match(_harmless, command)
	some hazard, patterns in _listed
	regex.match(_from_start(patterns), command)
}

_hazards contains "download" if {
	some pipeline in _pipelines
	regex.match(_piped_download, pipeline)
}

# These two are made of punctuation, which reading a script into commands takes away.
_hazards contains hazard if {
	some script in _parsed
	some hazard, pattern in {"fork_bomb": _fork_bomb, "download": _substituted_download}
	regex.match(pattern, script.text)
}

_fork_bomb := replace(`(?:^|[;\n]) (?:sudo)? [\w:.]+ \( \) \{ [\w:.]+ \| [\w:.]+ & ;? \}`, " ", `\s*`)

_piped_download := concat("", [
	`^(?:curl|wget|iwr|irm) .* \| `,
	`(?:iex|`, _shell, `(?: -\S*| -s .*)*|python[\d.]*(?: -)?)(?: \||$)`,
])

_substituted_download := concat("", [
	`(?m:^|[;&] *)(?:sudo )?(?:\S*/)?(?:`, _shell, `|eval|source)(?: -c)? +`,
	`(?:"?\$|<)\( *(?:curl|wget) `,
])

# In these patterns, … stands for any number of other words.
_from_start(patterns) := replace(concat("", [`^(?:`, concat("|", patterns), `)(?: |$)`]), `…`, `(?: \S+)*`)

_any_listed := _from_start([pattern | some patterns in _listed; some pattern in patterns])

_harmless := _from_start([
	`\S+… (?:--help|--version|--dry-?run(?:=(?:client|server|true))?)`,
	`git… (?:clean|push)… -[a-z]*n[a-z]*`,
	`git… restore (?:--staged|-S)(?: [^-]\S*)*$`,
	`(?:kubectl|oc)… delete (?:pods?|po|jobs?)[ /][^-\s]\S*(?: (?:-n|--namespace) \S+)?$`,
	`shutdown -c`,
])

_device := `/dev/(?:[shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk|md\d|dm-\d|mapper/|mem\b)\S*`

_git := `git(?: (?:-[Cc]|--git-dir|--work-tree) \S+| -\S+)*`

_listed["disk"] := [
	concat("", [`(?:mkfs\S*|mke2fs|mkswap|newfs\S*|blkdiscard|shred|tee|(?:cp|mv) \S+)… `, _device]),
	concat("", [`(?:wipefs… (?:-[a-z]*a[a-z]*|--all)|sgdisk… (?:-[Zzo]|--zap\S*))… `, _device]),
	concat("", [`dd… of=`, _device]),
	concat("", [`(?:\S+… )?[&\d]?>[>|]? `, _device]),
	`parted… (?:mklabel|rm)|diskutil (?:erase|zero|secureErase)\S*`,
	`(?i:format(?:\.com)?… [a-z]:/?|format-volume|clear-disk)`,
]

_listed["system_files"] := [
	`rm… --no-preserve-root|chmod 0+ /|mv… /\*? \S+|rsync… --delete\S*… /$`,
	`(?:(?:\S+… )?[&\d]?>\|?|tee) /etc/(?:passwd|shadow|sudoers|fstab)`,
]

_listed["database"] := [`dropdb|mysqladmin… drop`]

_listed["files"] := [`shred|srm|mv… (?:~|\$HOME)/?\*? \S+|rsync… --delete\S*… (?:~|\$HOME)/?$`]

_listed["work"] := [
	concat("", [_git, ` push… (?:-[a-z]*[fd][a-z]*|--force|--force-with-lease\S*|--delete|--mirror|--prune|[+:]\S+)`]),
	concat("", [_git, ` (?:reset… --hard|clean… (?:-[A-Za-z]*f[A-Za-z]*|--force)|stash clear)`]),
	concat("", [_git, ` (?:(?:checkout|restore)… (?:\./?|:/|\*)|checkout… (?:-f|--force))`]),
	concat("", [_git, ` (?:filter-branch|filter-repo|reflog expire|update-ref -d|branch… -D… (?:main|master))`]),
]

_listed["records"] := [
	`(?:redis|valkey)-cli… (?i:flushall|flushdb)`,
	`prisma (?:migrate reset|db push… --force-reset)|(?:rails|rake) db:(?:drop|reset|purge)\S*|supabase db reset`,
	`(?:python[\d.]* (?:\S*/)?)?manage\.py (?:flush|reset_db)|php artisan (?:migrate:(?:fresh|reset)|db:wipe)`,
]

_listed["infrastructure"] := [
	`(?:terraform|tofu|terragrunt|pulumi|cdk)(?: -\S+| run-all)* (?:destroy|apply… --?(?:destroy|auto-approve))`,
	`(?:kubectl|oc|helm)(?: -\S+(?: [^-\s]\S*)?)* (?:delete|drain|uninstall)`,
	`aws… (?:\w\S* (?:delete|terminate|purge)-[a-z-]+|s3 (?:rb|rm… --recursive|sync… --delete))`,
	`(?:gcloud|az|doctl|eksctl)(?: [\w=-]+)* delete|(?:gsutil(?: -m)?|gcloud storage) (?:rb|rm… -[rR]\S*)`,
	`gh (?:repo|release) delete|heroku (?:apps:destroy|pg:reset)|fly(?:ctl)? (?:apps|volumes) destroy`,
	`(?:docker|podman) (?:volume (?:rm|remove|prune)|system prune… (?:-[a-z]*a[a-z]*|--all|--volumes))`,
	`(?:docker|podman)[ -]compose… down… (?:-v|--volumes)|(?:zfs|zpool) destroy|(?:lv|vg|pv)remove`,
]

_listed["release"] := [`(?:npm|pnpm|yarn|cargo|poetry|uv) (?:publish|unpublish|yank)|twine upload|gem (?:push|yank)`]

_listed["host"] := [
	`(?:shutdown|reboot|poweroff|halt)(?: (?:[-+/]\S+|now|\d\S*)…)?$|systemctl (?:poweroff|reboot|halt)|init [06]`,
	`kill(?: -\S+)+ -1$|crontab… -r|userdel|deluser`,
]
