package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cudabuild/cudabuild/internal/testenv"
)

const clusterConfiguration = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[2]d
SlurmUser=root
SlurmdUser=root
AuthType=auth/munge
AuthInfo=socket=%[1]s/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
MessageTimeout=10
StateSaveLocation=%[1]s
SlurmdSpoolDir=%[1]s/%%n
SlurmctldPidFile=%[1]s/controller.pid
SlurmdPidFile=%[1]s/%%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=sched_interval=1
SlurmdParameters=config_overrides
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[3]d CPUs=2 RealMemory=4000
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[4]d CPUs=2 RealMemory=4000
PartitionName=all Nodes=ALL Default=YES State=UP
PartitionName=closed Nodes=ALL State=DOWN
`

// A cluster is a real Slurm on loopback, with the nodes n1 and n2 of two processors each.
type cluster struct {
	*sandbox
	variables []string // that lead Slurm's commands to it
	daemons   map[string]*exec.Cmd
}

func startCluster(t *testing.T) *cluster {
	for _, tool := range []string{"munged", "mungekey", "slurmctld", "slurmd", "srun"} {
		testenv.Tool(t, tool)
	}
	if os.Geteuid() != 0 && !testenv.Strict() {
		t.Skip("slurmd needs root")
	}
	c := &cluster{sandbox: newSandbox(t, nil), daemons: map[string]*exec.Cmd{}}
	var err error
	c.dir, err = os.MkdirTemp("/tmp", "slurm") // a socket's path must be short
	c.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(c.dir) })
	ports := freePorts(c.sandbox, 3)
	c.write("slurm.conf", fmt.Sprintf(clusterConfiguration, c.dir, ports[0], ports[1], ports[2]))
	c.variables = []string{"SLURM_CONF=" + c.path("slurm.conf")}
	c.renameHost()
	c.shell(`mkdir n1 n2; mungekey -c -k "$PWD/munge.key"`)
	c.launch("munge", "munged", "-F", "-f", "--key-file="+c.path("munge.key"), "--socket="+c.path("munge.sock"),
		"--pid-file="+c.path("munge.pid"), "--seed-file="+c.path("seed"))
	c.until("munged", func() bool { return c.exists("munge.sock") })
	c.launch("controller", "slurmctld", "-D", "-c")
	c.launch("n1", "slurmd", "-D", "-N", "n1")
	c.launch("n2", "slurmd", "-D", "-N", "n2")
	c.until("two idle nodes", func() bool { return c.ask("sinfo", "-h", "-p", "all", "-o", "%D %t") == "2 idle" })
	c.expectLoopback(ports)
	return c
}

// renameHost makes all programs of the cluster take this host for localhost, since Slurm listens either on the host's
// name or on every address. Unlike a namespace, a preloaded library needs no privilege that a container may lack.
func (c *cluster) renameHost() {
	c.write("name.c", "#include <string.h>\nint gethostname(char *name, size_t size) { strncpy(name, \"localhost\", size); return 0; }\n")
	c.shell("gcc -shared -fPIC name.c -o name.so")
	c.variables = append(c.variables, "LD_PRELOAD="+c.path("name.so"))
	c.env = append(c.env, c.variables...)
	if said := c.ask("slurmd", "-C"); !strings.HasPrefix(said, "NodeName=localhost ") {
		c.Fatalf("Slurm cannot be kept to loopback, since it does not take this host for localhost: %s", said)
	}
}

// expectLoopback checks where the kernel says that the daemons listen.
func (c *cluster) expectLoopback(ports []int) {
	sockets, err := os.ReadFile("/proc/net/tcp")
	c.must(err)
	for _, port := range ports {
		if !strings.Contains(string(sockets), fmt.Sprintf(" 0100007F:%04X 00000000:0000 0A ", port)) {
			c.Fatalf("the daemon on port %d does not listen on 127.0.0.1 alone", port)
		}
	}
}

func freePorts(s *sandbox, count int) (ports []int) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.must(err)
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func (c *cluster) launch(name, program string, args ...string) {
	log, err := os.Create(c.path(name + ".log"))
	c.must(err)
	cmd := c.command(program, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	c.must(errors.Join(cmd.Start(), log.Close()))
	c.daemons[name] = cmd
	c.Cleanup(func() {
		c.kill(name)
		if text, _ := os.ReadFile(log.Name()); c.Failed() {
			c.Logf("%s:\n%s", filepath.Base(log.Name()), text[max(len(text)-2000, 0):])
		}
	})
}

func (c *cluster) kill(name string) {
	if cmd := c.daemons[name]; cmd.ProcessState == nil {
		signalAll(descendants(cmd.Process.Pid), syscall.SIGKILL)
		_ = cmd.Wait()
	}
}

func (c *cluster) ask(program string, args ...string) string {
	answer, _ := c.command(program, args...).Output()
	return strings.TrimSpace(string(answer))
}

// jobs counts those that were ever submitted.
func (c *cluster) jobs() int {
	return len(strings.Fields(c.ask("squeue", "-h", "-t", "all", "-o", "%i")))
}

// project returns a program of four C files, whose builds must leave the queue empty.
func (c *cluster) project(t *testing.T) *sandbox {
	s := newSandbox(t, map[string]string{
		"cudabuild.toml": "[target.app]\nsources = '*.c'\n",
		"main.c":         "int a(void), b(void), c(void);\nint main(void) { return a() + b() + c(); }\n",
		"a.c":            "#include \"a.h\"\nint a(void) { return A; }\n",
		"a.h":            "#define A 0\n",
		"b.c":            "int b(void) { return 0; }\n",
		"c.c":            "int c(void) { return 0; }\n",
	})
	s.env = append(s.env, c.variables...)
	t.Cleanup(func() {
		if c.daemons["controller"].ProcessState == nil {
			c.awaitEmptyQueue(s)
		}
		s.until("the end of all that the builds started", func() bool { return !anyProcessWith("HOME=" + filepath.Dir(s.dir) + "\x00") })
	})
	return s
}

func (c *cluster) awaitEmptyQueue(s *sandbox) {
	s.Helper()
	s.until("an empty queue", func() bool { return c.ask("squeue", "-h") == "" })
}

// anyProcessWith leaves out those on the nodes.
func anyProcessWith(variable string) bool {
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	return slices.ContainsFunc(environments, func(path string) bool {
		text, _ := os.ReadFile(path)
		return strings.Contains(string(text), variable) && !strings.Contains(string(text), "SLURMD_NODENAME=")
	})
}
