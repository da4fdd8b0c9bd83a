# shellcheck shell=sh
# shellcheck disable=SC2154 # observe sets first and port.
# The cluster's entries in the user's kubeconfig.
: "${cluster:?}" "${dir:?}"
entry=plain-$cluster

# config ARG... edits the draft, with a kubectl that is copied from the node so that the host needs none.
config() { "$dir/kubectl" --kubeconfig="$draft" config "$@"; }

# edit_kubeconfig FUNCTION replaces the first file of KUBECONFIG atomically, and keeps its mode and any link to it.
edit_kubeconfig() (
	umask 077
	mkdir -p "$(dirname "${KUBECONFIG%%:*}")"
	file=$(readlink -f "${KUBECONFIG%%:*}")
	draft=$file.plainservices
	# Other clusters write to the same file.
	exec 8<"$(dirname "$file")"
	flock 8
	trap 'rm -f "$draft"' EXIT
	rm -f "$draft" "$draft.lock"
	if [ -e "$file" ]; then cp -p "$file" "$draft"; else : >"$draft"; fi
	config view >/dev/null || fail "$file does not parse, and is left as it is"
	"$1" >/dev/null
	mv "$draft" "$file"
)

write_context() {
	if ! "$dir/kubectl" version --client 2>/dev/null | grep -q .; then
		on "$first" cat /var/lib/plain/bin/kubectl >"$dir/kubectl"
		chmod +x "$dir/kubectl"
	fi
	on "$first" tar -c -C /var/lib/plain/pki ca.crt admin.crt admin.key | tar -x -C "$dir"
	edit_kubeconfig set_entries
}

set_entries() {
	config set-cluster "$entry" --server="https://127.0.0.1:$port" --embed-certs --certificate-authority="$dir/ca.crt"
	config set-credentials "$entry" --embed-certs --client-certificate="$dir/admin.crt" --client-key="$dir/admin.key"
	config set-context "$entry" --cluster="$entry" --user="$entry"
	config use-context "$entry"
}

remove_context() {
	grep -qsF "$entry" "${KUBECONFIG%%:*}" && [ -x "$dir/kubectl" ] || return 0
	edit_kubeconfig unset_entries
}

unset_entries() {
	[ "$(config current-context 2>/dev/null)" != "$entry" ] || config unset current-context
	# An entry may be gone already.
	for kind in context user cluster; do config "delete-$kind" "$entry" 2>/dev/null || :; done
}
