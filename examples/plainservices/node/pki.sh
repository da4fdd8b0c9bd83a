# shellcheck shell=sh
# Certificates. The authority's key stays on the control plane.
pki=/var/lib/plain/pki

new_key() {
	[ -s "$1.key" ] || { openssl ecparam -genkey -name prime256v1 -noout -out "$1.new" && mv "$1.new" "$1.key"; }
}

# certificate NAME SUBJECT ARG... issues one if there is none, or if it ends within 30 days.
certificate() {
	file=$1 subject=$2
	shift 2
	! openssl x509 -in "$file.crt" -noout -checkend 2592000 >/dev/null 2>&1 || return 0
	new_key "$file"
	said=$(openssl req -config /dev/null -x509 -key "$file.key" -subj "$subject" -days 3650 -out "$file.new" "$@" 2>&1) || fail "$said"
	mv "$file.new" "$file.crt"
}

authority() { certificate "$1" "/CN=plain-$1" -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign; }

# leaf NAME SUBJECT AUTHORITY USAGE [NAMES]
leaf() { certificate "$1" "$2" -CA "$3.crt" -CAkey "$3.key" -addext "extendedKeyUsage=$4" ${5:+-addext "subjectAltName=$5"}; }

# kubeconfig NAME SERVER. Its paths are relative to the file.
kubeconfig() {
	cat >"$1.new" <<-END
		apiVersion: v1
		kind: Config
		clusters: [{name: plain, cluster: {server: "https://$2:6443", certificate-authority: ca.crt}}]
		users: [{name: plain, user: {client-certificate: ${1##*/}.crt, client-key: ${1##*/}.key}}]
		contexts: [{name: plain, context: {cluster: plain, user: plain}}]
		current-context: plain
	END
	mv "$1.new" "$1.conf"
}

# issue_control_plane ADDRESS
issue_control_plane() {
	mkdir -p $pki
	cd $pki || exit
	authority ca
	authority proxy-ca
	new_key tokens
	leaf api /CN=plain-api ca serverAuth \
		"IP:127.0.0.1,IP:$1,IP:10.43.0.1,DNS:kubernetes,DNS:kubernetes.default,DNS:kubernetes.default.svc,DNS:kubernetes.default.svc.cluster.local"
	leaf aggregator /CN=aggregator proxy-ca clientAuth
	leaf admin /O=system:masters/CN=admin ca clientAuth
	leaf controllers /CN=system:kube-controller-manager ca clientAuth
	leaf placer /CN=system:kube-scheduler ca clientAuth
	for user in admin controllers placer; do kubeconfig $user "$1"; done
}

# issue_node NAME ADDRESS SERVER prints an archive for take_credentials.
issue_node() {
	cd $pki || exit
	# A later node may have the name of a deleted one, and another address.
	own=nodes/$1-$2
	mkdir -p "$own"
	leaf "$own/agent" "/O=system:nodes/CN=system:node:$1" ca clientAuth,serverAuth "DNS:$1,IP:$2"
	leaf "$own/router" /CN=system:kube-proxy ca clientAuth
	kubeconfig "$own/agent" "$3"
	kubeconfig "$own/router" "$3"
	tar -c ca.crt -C "$own" .
}

take_credentials() { tar -x -C /var/lib/plain --one-top-level=node; }
