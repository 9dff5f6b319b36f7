//go:build boot || slow

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rxelab/lab/results"
)

// sshd is started by a guest's hosts for each connection.
const sshd = "/usr/sbin/sshd -i -e"

// sshLab makes the guests of the pair that is up into machines that ssh reaches,
// as a user with sudo, and returns the flags that name them. Other hosts are the
// server with something wrong.
func sshLab(t *testing.T) (flags string) {
	dir := t.TempDir()
	key, config := filepath.Join(dir, "key"), filepath.Join(dir, "config")
	start(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key))().want(t, 0)
	private, err := os.ReadFile(key)
	if err != nil {
		t.Fatal(err)
	}
	const common = "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel error\nKexAlgorithms curve25519-sha256\n"
	inBoth(t, `mkdir -p /etc/ssh /etc/pam.d /run/sshd
		(umask 077; echo '`+string(private)+`' >/etc/ssh/key)
		ssh-keygen -y -f /etc/ssh/key >/etc/ssh/authorized
		printf 'HostKey /etc/ssh/key\nAuthorizedKeysFile /etc/ssh/authorized\nLogLevel error\n' >/etc/ssh/sshd_config
		printf 'IdentityFile /etc/ssh/key\n%s' '`+common+`' >/etc/ssh/ssh_config
		printf 'sshd:x:100:100::/run/sshd:/bin/false\nvisitor:x:1001:1000::/tmp:/bin/sh\n' >>/etc/passwd
		echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers; chmod 440 /etc/sudoers`)
	text := "Host visitor\nUser visitor\n"
	for host, command := range map[string]string{
		"server": "server -- ", "client": "client -- ", "visitor": "server -- ", "twin": "server -- ",
		"old": "server -- setarch --uname-2.6 ", "narrow": "server -- setarch i686 ",
		"confined": "server -- setpriv --bounding-set -bpf,-perfmon,-sys_admin,-syslog ",
	} {
		text += fmt.Sprintf("Host %s\nProxyCommand '%s' exec %s%s\n", host, binary, command, sshd)
	}
	if err := os.WriteFile(config, []byte(text+"Host *\nUser user\nIdentityFile "+key+"\n"+common), 0o600); err != nil {
		t.Fatal(err)
	}
	return "--testbed ssh --ssh-config " + config + " --client client --server server "
}

func inBoth(t *testing.T, script string) string {
	t.Helper()
	server := startIn(t, results.Server, script)
	return in(t, results.Client, script).want(t, 0).stdout + server().want(t, 0).stdout
}

// condition is all of both nodes that a sweep must leave as it found it.
func condition(t *testing.T) string {
	t.Helper()
	return inBoth(t, `rxelab link list; ip address | sed 's/ tentative//'; ip -6 route | sort; ethtool -k eth0; cut -d' ' -f1 /proc/modules | sort
		cd /proc/sys; grep -s . net/core/* net/ipv[46]/conf/eth0*/* kernel/perf_event_paranoid kernel/perf_event_max_stack kernel/kptr_restrict || true`)
}

func wantCondition(t *testing.T, before string) {
	t.Helper()
	if difference := cmp.Diff(before, condition(t)); difference != "" {
		t.Errorf("the nodes are not as they were:\n%s", difference)
	}
}

const (
	// agentPID is, to a node's shell, the process that holds the journal.
	agentPID  = `$(awk '/FLOCK/ {print $5}' /proc/locks)`
	killAgent = "kill -KILL " + agentPID
)
