package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/cudabuild/cudabuild/internal/testenv"
)

// roles are what the test program does in place of testing, when its first argument names one.
var roles = map[string]func(){
	"builder": func() { _, _ = Run(context.Background(), as("compiler"), "", nil) },
	"confined": func() {
		defer Confine()()
		roleOfCompiler()
	},
	"compiler": roleOfCompiler,
	"server": func() {
		_, _ = os.WriteFile("pid.new", []byte(strconv.Itoa(os.Getpid())), 0o666), os.Rename("pid.new", "pid")
		time.Sleep(10 * time.Minute)
	},
	"talker": func() {
		_, _ = fmt.Print(1)
		_, _ = fmt.Fprint(os.Stderr, 2)
		_, _ = fmt.Printf("%q", os.Args[2:])
		os.Exit(4)
	},
	"glutton": func() {
		_, _ = windows.VirtualAlloc(0, 200<<20, windows.MEM_COMMIT, windows.PAGE_READWRITE)
		windows.ExitProcess(uint32(windows.STATUS_NO_MEMORY))
	},
}

// roleOfCompiler leaves a server behind that holds its output open, and ends when told to by a file.
func roleOfCompiler() {
	server := exec.Command(as("server")[0], "server")
	server.Stdout = os.Stdout
	_ = server.Start()
	awaitFile("finish")
}

func as(args ...string) []string {
	self, _ := os.Executable()
	return append([]string{self}, args...)
}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		roles[os.Args[1]]()
		return
	}
	m.Run()
}

func awaitFile(path string) []byte {
	for range 6000 {
		if data, err := os.ReadFile(path); err == nil {
			return data
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

// wantServerToEnd calls end once the server in dir is up.
func wantServerToEnd(t *testing.T, dir string, end func()) {
	t.Helper()
	pid, _ := strconv.Atoi(string(awaitFile(filepath.Join(dir, "pid"))))
	server, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = windows.TerminateProcess(server, 1), windows.CloseHandle(server) }()
	end()
	if event, err := windows.WaitForSingleObject(server, 60_000); event != windows.WAIT_OBJECT_0 {
		t.Errorf("the grandchild lives on (%v)", err)
	}
}

func TestGrandchildrenEndWithTheProgram(t *testing.T) {
	for _, want := range []error{context.Canceled, nil} {
		dir := t.TempDir()
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := Run(ctx, as("compiler"), dir, nil)
			ended <- err
		}()
		wantServerToEnd(t, dir, func() {
			if want != nil {
				cancel()
			} else {
				testenv.WriteFiles(t, dir, map[string]string{"finish": ""})
			}
		})
		if err := <-ended; !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		cancel()
	}
}

func TestKilledParentLeavesNoOrphan(t *testing.T) {
	for _, role := range []string{"builder", "confined"} {
		parent := exec.Command(as()[0], role)
		parent.Dir = t.TempDir()
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
		wantServerToEnd(t, parent.Dir, func() { _, _ = parent.Process.Kill(), parent.Wait() })
	}
}

func TestOutputStaysInOrder(t *testing.T) {
	output, err := Run(t.Context(), as("talker", `a "b"\`), "", nil)
	if exit := (*exec.ExitError)(nil); string(output) != `12["a \"b\"\\"]` || !errors.As(err, &exit) || exit.ExitCode() != 4 || WasKilled(err) {
		t.Errorf("got %s, %v", output, err)
	}
}

func TestBatchArgumentsStayText(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b")
	testenv.WriteFiles(t, dir, map[string]string{"tool.BAT": `@"` + as()[0] + "\" talker %*\r\n"})
	batch, args := dir+"/tool.BAT", []string{"a&b", "x>y", "", `C:\a b\`, "v==1"}
	if output, err := Run(t.Context(), append([]string{batch}, args...), dir, nil); string(output) != fmt.Sprintf("12%q", args) {
		t.Errorf("got %s, %v", output, err)
	}
	if output, err := Run(t.Context(), []string{batch, "%PATH%"}, dir, nil); err == nil || len(output) > 0 {
		t.Errorf("got %s, %v", output, err)
	}
}

func TestMemory(t *testing.T) {
	_, peak, err := Measure(t.Context(), as("glutton"), "", nil, nil)
	if !WasKilled(err) {
		t.Errorf("got %v", err)
	}
	t.Run("peak", func(t *testing.T) {
		testenv.NeedRealWindows(t, "does not count a job's memory")
		if peak < 200<<20 {
			t.Errorf("got %d bytes", peak)
		}
	})
}
