# shellcheck shell=sh
# Prints the client certificate in the kubeconfig $1 and the rotated one of the kubelet, without their keys.
{
	sed -n 's/.*client-certificate-data: //p' "$1" | base64 -d
	cat /var/lib/kubelet/pki/kubelet-client-current.pem 2>/dev/null
} | sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p'
