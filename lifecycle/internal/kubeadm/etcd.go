package kubeadm

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/drydock/drydock/lifecycle/internal/node"
)

// etcdCommand fits kubeadm's command to the image's etcd, and to a node that joins the members.
func etcdCommand(command []string, members string) []string {
	// kubeadm 1.33 passes flags that etcd 3.7 no longer has.
	command = slices.DeleteFunc(command, func(word string) bool { return strings.HasPrefix(word, "--experimental-initial-corrupt-check=") })
	for i, word := range command {
		if value, ok := strings.CutPrefix(word, "--experimental-watch-progress-notify-interval="); ok {
			command[i] = "--watch-progress-notify-interval=" + value
		}
		if members != "" && strings.HasPrefix(word, "--initial-cluster=") {
			command[i] = "--initial-cluster=" + members
		}
	}
	if members != "" {
		command = append(command, "--initial-cluster-state=existing")
	}
	return command
}

// HasJoined reports whether a control plane other than the first has been added to etcd's members.
func HasJoined(ctx context.Context, n *node.Node) (bool, error) {
	members, err := n.ReadFile(ctx, node.EtcdMembers)
	return len(members) > 0, err
}

// HasData reports whether etcd has ever run on the node.
func HasData(ctx context.Context, n *node.Node) (bool, error) {
	out, err := n.Run(ctx, "sh", "-c", "[ ! -e /var/lib/etcd/member/wal ] && [ ! -e /var/lib/etcd/member/snap/db ] || echo yes")
	return out != "", err
}

// Members changes who belongs to etcd. Each method makes one attempt, and is safe to repeat.
type Members struct {
	conn  *grpc.ClientConn
	first node.Identity
}

// OpenMembers connects to the etcd of a control plane that is a member.
func OpenMembers(ctx context.Context, first *node.Node) (Members, error) {
	ca, caErr := first.ReadFile(ctx, pkiDir+"etcd/ca.crt")
	certificate, certificateErr := first.ReadFile(ctx, pkiDir+"etcd/healthcheck-client.crt")
	key, keyErr := first.ReadFile(ctx, pkiDir+"etcd/healthcheck-client.key")
	pair, pairErr := tls.X509KeyPair(certificate, key)
	if err := cmp.Or(caErr, certificateErr, keyErr, pairErr); err != nil {
		return Members{}, fmt.Errorf("read etcd's certificates on %s: %w", first.Name, err)
	}
	config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{pair}}
	config.RootCAs.AppendCertsFromPEM(ca)
	conn, err := first.GRPC("tcp", "127.0.0.1:2379", credentials.NewTLS(config))
	return Members{conn: conn, first: first.Identity}, err
}

// Close ends the connection.
func (m Members) Close() { _ = m.conn.Close() }

func peerURL(address netip.Addr) string {
	return "https://" + netip.AddrPortFrom(address, 2380).String()
}

// find returns all members, and the one that is the node, if any. A member that has never started has no name.
func (m Members) find(ctx context.Context, n node.Identity) (all []*pb.Member, own *pb.Member, err error) {
	response, err := pb.NewClusterClient(m.conn).MemberList(ctx, &pb.MemberListRequest{Linearizable: true})
	for _, member := range response.GetMembers() {
		if member.Name == n.Name || slices.Contains(member.PeerURLs, peerURL(n.Address.Addr())) {
			own = member
		}
	}
	return response.GetMembers(), own, err
}

// Admit makes the node a member that has no vote yet, so that it cannot cost the others their
// quorum. It reports whether the node has a vote already.
func (m Members) Admit(ctx context.Context, n *node.Node) (votes bool, err error) {
	all, own, err := m.find(ctx, n.Identity)
	if err != nil {
		return false, err
	}
	joined, joinedErr := HasJoined(ctx, n)
	hasData, dataErr := HasData(ctx, n)
	switch err = cmp.Or(joinedErr, dataErr); {
	case err != nil:
	case own == nil:
		all, err = m.add(ctx, n, joined)
	case own.Name != "" && (!joined || !hasData):
		// The member has run and has since lost its data. etcd does not take such a member back, so it must join anew.
		if err = m.Remove(ctx, n.Identity); err == nil {
			all, err = m.add(ctx, n, joined)
		}
	case joined:
		return !own.IsLearner, nil
	}
	if err != nil {
		return false, err
	}
	var list []string
	for _, member := range all {
		list = append(list, cmp.Or(member.Name, n.Name)+"="+member.PeerURLs[0])
	}
	return false, n.WriteFile(ctx, node.EtcdMembers, []byte(strings.Join(list, ",")))
}

func (m Members) add(ctx context.Context, n *node.Node, joinedBefore bool) ([]*pb.Member, error) {
	// etcd would refuse the data of the node's last membership. It is moved aside and not deleted, in case it is the only good copy.
	if joinedBefore {
		if err := StopKubelet(ctx, n); err != nil {
			return nil, err
		}
		if _, err := StopPods(ctx, n, ControlPlanePods()); err != nil {
			return nil, err
		}
		if _, err := n.Work(ctx, "sh", "-ec", `mkdir -p /var/lib/etcd; cd /var/lib/etcd; [ ! -e member ] || { rm -rf former; mv member former; }; sync; rm "$0"`, node.EtcdMembers); err != nil {
			return nil, err
		}
	}
	client := pb.NewClusterClient(m.conn)
	// A single member's address may have changed without etcd's member list being updated.
	if _, first, err := m.find(ctx, m.first); err != nil {
		return nil, err
	} else if address := []string{peerURL(m.first.Address.Addr())}; first != nil && !slices.Equal(first.PeerURLs, address) {
		if _, err := client.MemberUpdate(ctx, &pb.MemberUpdateRequest{ID: first.ID, PeerURLs: address}); err != nil {
			return nil, err
		}
	}
	response, err := client.MemberAdd(ctx, &pb.MemberAddRequest{PeerURLs: []string{peerURL(n.Address.Addr())}, IsLearner: true})
	return response.GetMembers(), err
}

// Promote gives the node its vote. It fails until the node has caught up.
func (m Members) Promote(ctx context.Context, n node.Identity) error {
	_, own, err := m.find(ctx, n)
	if err == nil && own.GetIsLearner() {
		_, err = pb.NewClusterClient(m.conn).MemberPromote(ctx, &pb.MemberPromoteRequest{ID: own.ID})
	}
	return err
}

// Remove fails if the rest would have no quorum.
func (m Members) Remove(ctx context.Context, n node.Identity) error {
	_, own, err := m.find(ctx, n)
	if err == nil && own != nil {
		_, err = pb.NewClusterClient(m.conn).MemberRemove(ctx, &pb.MemberRemoveRequest{ID: own.ID})
	}
	return err
}
