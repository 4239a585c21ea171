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

_downloader := `(?i:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)`

_piped_download := concat("", [
	`^`, _downloader, ` .* \| `,
	`(?:(?i:iex|invoke-expression)|`, _shell, `(?: -\S*| -s .*)*|`, _interpreter, `(?: -)?)(?: \||$)`,
])

_substituted_download := concat("", [
	`(?m:^|[;&] *)(?:sudo )?(?:(?:\S*/)?(?:`, _shell, `|eval|source|\.)(?: -c)? +(?:"?\$|<)|(?i:iex|invoke-expression) *)`,
	`\( *`, _downloader, ` `,
])

# In these patterns, … stands for any number of other words.
_from_start(patterns) := replace(concat("", [`^(?:`, concat("|", patterns), `)(?: |$)`]), `…`, `(?: \S+)*`)

_any_listed := _from_start([pattern | some patterns in _listed; some pattern in patterns])

_harmless := _from_start([
	`\S+… (?:--help|--dry-?run(?:=(?:client|server|true))?)|\S+ --version$`,
	`git… (?:clean|push)… -[a-z]*n[a-z]*`,
	`git… restore (?:--staged|-S)(?: [^-]\S*)*$|git… rm… --cached`,
	`(?:kubectl|k|oc)… delete (?:pods?|po|jobs?)[ /][^-\s]\S*(?: (?:-n|--namespace) \S+)?$`,
	`git… checkout… --(?:ours|theirs)|shutdown -c|(?:gcloud|az) config`,
])

_device := `/dev/(?:[shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk|md\d|dm-\d|mapper/|[\w-]*vg[\w-]*/|mem\b)\S*`

_git := `git(?: (?:-[Cc]|--git-dir|--work-tree) \S+| -\S+)*`

_overwriting := `(?:(?:\S+… )?[&\d]?>\|?|tee|cp /dev/null)`

_listed["disk"] := [
	concat("", [`(?:mkfs\S*|mke2fs|mkswap|newfs\S*|blkdiscard|shred|tee|(?:cp|mv) \S+)… `, _device]),
	concat("", [`(?:wipefs… (?:-[a-z]*a[a-z]*|--all)|sgdisk… (?:-[Zzo]|--zap\S*))… `, _device]),
	concat("", [`(?:sfdisk… --delete|mdadm… --zero-superblock|badblocks… -[a-z]*w[a-z]*)… `, _device]),
	concat("", [`(?:cryptsetup… (?:luksFormat|luksErase|erase)|nvme (?:format|sanitize))… `, _device]),
	concat("", [`hdparm… --security-erase\S*… `, _device]),
	concat("", [`dd… of=`, _device]),
	concat("", [`(?:\S+… )?[&\d]?>[>|]? `, _device]),
	`parted… (?:mklabel|rm)|diskutil (?:erase|zero|secureErase)\S*`,
	`(?i:format(?:\.com)?… [a-z]:/?|format-volume|clear-disk)`,
]

_listed["system_files"] := [
	`rm… --no-preserve-root|chmod 0+ /|mv… /\*? \S+|rsync… --delete\S*… /$`,
	concat("", [_overwriting, ` /etc/(?:passwd|shadow|sudoers|fstab)`]),
]

_listed["database"] := [`dropdb|pg_dropcluster|mysqladmin… drop`]

_listed["files"] := [
	`shred|srm|vssadmin delete|gpg2?… --delete-secret\S*`,
	`mv… (?:~|\$HOME)/?\*? \S+|rsync… --delete\S*… (?:~|\$HOME)/?$`,
	concat("", [_overwriting, ` (?:~|\$HOME)/`, _personal_file]),
]

_listed["work"] := [
	concat("", [_git, ` push… (?:-[a-z]*[fd][a-z]*|--force|--force-with-lease\S*|--delete|--mirror|--prune|[+:]\S+)`]),
	concat("", [_git, ` (?:reset… --hard|clean… (?:-[A-Za-z]*f[A-Za-z]*|--force)|stash clear)`]),
	concat("", [_git, ` (?:(?:checkout|restore)… (?:\./?|:/|\*))`]),
	concat("", [_git, ` (?:checkout|switch|worktree remove)… (?:-f|--force|--discard-changes)`]),
	concat("", [_git, ` (?:filter-branch|filter-repo|reflog expire|gc… --prune=(?:now|all)|update-ref -d)`]),
	concat("", [_git, ` (?:branch… -D(?:… (?:main|master)|$)|rm… -[a-z]*f[a-z]*… (?:\./?|\*))|hg (?:purge|strip)`]),
]

_listed["records"] := [
	`(?:(?:yarn|pnpm|bun) )?prisma (?:migrate reset|db push… (?:--force-reset|--accept-data-loss))|supabase db reset`,
	`(?:rails|rake|sequelize\S*|typeorm\S*) (?:db:(?:migrate:)?(?:drop|reset|purge|schema:load|undo:all)\S*|schema:drop)`,
	`(?:python[\d.]* (?:\S*/)?)?manage\.py (?:flush|reset_db)|php artisan (?:migrate:(?:fresh|reset)|db:wipe)`,
	`mix ecto\.(?:drop|reset)|flyway… clean|liquibase… drop-?[Aa]ll|alembic… downgrade base|dotnet ef database drop`,
	`etcdctl… del… --prefix|kafka-topics\S*… --delete|firebase… \w+:(?:delete|remove)`,
]

# The options that may come between a program and its subcommand.
_options := `(?: -\S+(?: [^-\s]\S*)?)*`

_listed["infrastructure"] := [
	`(?:terraform|tofu|terragrunt)(?: -\S+| run-all)* (?:destroy|apply… --?(?:destroy|auto-approve))`,
	`(?:terraform|tofu|pulumi)(?: -\S+)* (?:state|stack|workspace) (?:rm|delete)`,
	concat("", [`(?:pulumi|cdk|vagrant|serverless|sls|sam|vercel)`, _options, ` (?:destroy|down|remove|rm|delete)`]),
	concat("", [`(?:kubectl|k|oc|helm|kind|minikube|kops)`, _options, ` (?:del|delete|drain|uninstall)`]),
	concat("", [`aws`, _options, ` (?:\w\S* (?:batch-)?(?:delete|terminate|purge)-[a-z-]+|\S+ \S+-deletion)`]),
	concat("", [`aws`, _options, ` (?:s3 (?:rb|rm… --recursive|sync… --delete)|\S+ close-account)`]),
	`(?:gcloud|az|doctl|eksctl|argocd|wrangler|vault)(?: [\w=.:-]+)* (?:delete|delete-batch|destroy|purge)`,
	`(?:gsutil(?: -m)?|gcloud storage|mc) (?:rb|rm… (?:-[rR]\S*|--recursive))|bq… rm|rclone (?:purge|delete)`,
	`gh (?:repo|release) delete|heroku (?:apps:(?:destroy|delete)|pg:reset)|fly(?:ctl)? (?:apps|volumes) destroy`,
	`(?:docker|podman) (?:volume (?:rm|remove|prune)|system prune… (?:-[a-z]*a[a-z]*|--all|--volumes))`,
	`(?:docker|podman)[ -]compose… down… (?:-v|--volumes)|(?:zfs|zpool) destroy|(?:lv|vg|pv)remove`,
]

_listed["release"] := [
	concat("", [`(?:p?npm|yarn(?: npm)?|bun|lerna|cargo|poetry|uv|flit|hatch)`, _options, ` (?:(?:un)?publish|yank)`]),
	`twine upload|gem (?:push|yank)|(?:dotnet )?nuget (?:push|delete)|mvnw?… deploy|gradlew?… publish`,
]

_listed["host"] := [
	`(?:shutdown|reboot|poweroff|halt)(?: (?:[-+/]\S+|now|\d\S*)…)?$|systemctl(?: -\S+)* (?:poweroff|reboot|halt)`,
	`init [06]|(?i:(?:stop|restart)-computer)|(?:(?:\S+… )?>|tee) /proc/sysrq-trigger`,
	`kill(?: -\S+)+ -1$|killall5|crontab… -r|userdel|deluser`,
]
