//! Trouble from outside: killed workers, a killed casewright, a full disk, and two runs at once.

use std::path::Path;
use std::time::Duration;

use casewright_search::Rng;
use rustix::process::{Pid, PidfdFlags, Signal, kill_process, pidfd_open, pidfd_send_signal};

use crate::support::{Folder, Run};
use crate::watching::{Running, processes, strays, wait_until};

const CHARGER: &str = include_str!("../../../../examples/charger.c");
const SIGN: &str = "int sign(int n) { return n < 0 ? -1 : n > 0; }\n";

fn files_in(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().display().to_string(), std::fs::read(file.path()).unwrap())).collect()
}

/// Kills one of the workers that are children of `parent`, and tells whether there was one.
fn kill_a_worker(parent: u32, rng: &mut Rng) -> bool {
    let is_its_worker = |process: &Path| {
        let status = std::fs::read_to_string(process.join("status")).unwrap_or_default();
        status.contains(&format!("\nPPid:\t{parent}\n"))
            && process.join("exe").read_link().is_ok_and(|path| path.extension() == Some("worker".as_ref()))
    };
    let workers: Vec<_> = processes().filter(|(process, _)| is_its_worker(process)).collect();
    let Some((process, id)) = workers.get(rng.below(workers.len().max(1))) else { return false };
    // The handle keeps to the process that is checked, even if its id is used again.
    pidfd_open(Pid::from_raw(*id).unwrap(), PidfdFlags::empty())
        .is_ok_and(|handle| is_its_worker(process) && pidfd_send_signal(handle, Signal::KILL).is_ok())
}

#[test]
fn workers_that_are_killed_at_random_change_nothing() {
    let [calm, troubled] = [(); 2].map(|()| Folder::with(&[("unit.c", CHARGER)]));
    let arguments = ["unit.c", "--runs", "40000", "-j", "2"];
    calm.generate(&arguments).ok();

    let mut run = Running::start(&mut troubled.gen_command(&arguments));
    let mut rng = Rng::new(1, 0);
    let mut kills = 0;
    while run.child.try_wait().unwrap().is_none() {
        let has_killed = kills < 15 && kill_a_worker(run.child.id(), &mut rng);
        kills += usize::from(has_killed);
        std::thread::sleep(Duration::from_millis(5 + rng.below(40) as u64));
    }
    run.succeeds();

    assert!(kills >= 3, "{kills}");
    assert_eq!(troubled.read("out/test_unit.c"), calm.read("out/test_unit.c"));
    for field in ["goals", "mutants", "findings"] {
        assert_eq!(troubled.report()["units"][0][field], calm.report()["units"][0][field]);
    }
}

#[test]
fn kill_9_at_any_stage_leaves_no_process_no_temporary_file_and_the_old_results() {
    let folder = Folder::with(&[("unit.c", SIGN), ("temp/.keep", "")]);
    folder.generate(&["unit.c", "--runs", "500"]).ok();
    let results = files_in(&folder.path("out"));
    // Under gcc its tests wait for ever, and ignore their alarm.
    let stubborn = "#include <sys/syscall.h>\nlong syscall(long, ...);\nint sign(int n)\n{\n#ifndef __clang__\n\
        syscall(SYS_alarm, 0); syscall(SYS_pause);\n#endif\n    return n < 0 ? -1 : n > 0;\n}\n";
    folder.write("unit.c", stubborn);

    for (stage, limit, process) in [
        ("building", ["--runs", "500"], "-o"),
        ("searching", ["--budget", "10m"], ".worker"),
        ("verifying", ["--runs", "500"], ".2.out\0test_"),
    ] {
        let mut command = folder.gen_command(&[&["unit.c"], &limit[..]].concat());
        let mut run = Running::start(command.env("TMPDIR", folder.path("temp")));
        run.wait_for(stage);
        let is_busy = |line: &String| line.contains(process) && !line.contains("--runs");
        wait_until("the stage has its process", || strays(&folder).iter().any(is_busy));
        drop(run);

        wait_until("no process is left", || strays(&folder).is_empty());
        assert_eq!(std::fs::read_dir(folder.path("temp")).unwrap().count(), 1, "{stage}");
        assert!(files_in(&folder.path("out")) == results, "{stage}");
    }
}

#[test]
fn what_a_killed_run_left_unfinished_goes_with_the_next() {
    let leftovers = ["out/.casewright-unfinished-a", "out/findings/.casewright-unfinished-b"];
    let folder =
        Folder::with(&[("unit.c", "int x;"), (leftovers[0], ""), (leftovers[1], ""), ("out/.mine", "")]);
    folder.generate(&["unit.c"]).refused("no function");
    assert_eq!(files_in(&folder.path("out")), [(folder.path("out/.mine").display().to_string(), vec![])]);
}

#[test]
fn a_second_run_into_a_folder_waits_for_the_first() {
    let folder = Folder::with(&[
        ("first.c", "int never(char n) { int m = n; return m > 300 ? 1 : 0; }"),
        ("second.c", SIGN),
    ]);
    let mut first = Running::start(&mut folder.gen_command(&["first.c", "--budget", "10m"]));
    first.wait_for("searching");
    let mut second = Running::start(&mut folder.gen_command(&["second.c", "--runs", "500"]));
    second.wait_for("waiting for another run to finish in out");

    kill_process(Pid::from_child(&first.child), Signal::INT).unwrap();
    first.succeeds();
    second.succeeds();

    assert_eq!(folder.report()["units"][0]["file"], "second.c");
    folder.build_and_run(&["out/test_first.c"]).ok();
    folder.build_and_run(&["out/test_second.c"]).ok();
}

/// Runs a script in which `disk` is a file system of this size that only the script sees, and `$0` is casewright.
fn with_small_disk(folder: &Folder, size: &str, script: &str) -> Run {
    let script = format!("mkdir -p disk && mount -t tmpfs -o size={size} none disk && {script}");
    folder.run(
        "unshare",
        &["--map-root-user", "--mount", "sh", "-c", &script, env!("CARGO_BIN_EXE_casewright")],
    )
}

#[test]
fn a_full_disk_keeps_the_old_results_whole() {
    let folder = Folder::with(&[("unit.c", SIGN)]);
    let script = r#""$0" gen unit.c -j 1 --runs 500 -o disk/out && cp -r disk/out before && ! cat /dev/zero >disk/rest &&
        echo 'int twice(char n) { return 2 * n; }' >>unit.c && "$0" gen unit.c -j 1 --runs 500 -o disk/out
        echo "status $?" && diff -r before disk/out"#;
    let run = with_small_disk(&folder, "256k", script).ok();

    assert!(run.stdout.ends_with("status 3\n"), "{}", run.stdout);
    let error = run.stderr.lines().last().unwrap();
    assert!(error.starts_with("error: cannot write disk/out/") && error.contains("No space left"), "{error}");
}

#[test]
fn a_full_temporary_folder_is_named_as_the_cause_and_emptied() {
    let folder = Folder::with(&[("unit.c", &format!("#include <stdio.h>\n{SIGN}"))]);
    // It fills while the unit is read, and while the worker is linked.
    for size in ["4k", "1m"] {
        let script =
            r#"TMPDIR=$PWD/disk "$0" gen unit.c -j 1 --runs 500 -o out; echo "status $?"; ls -A disk"#;
        let run = with_small_disk(&folder, size, script).ok();
        assert_eq!(run.stdout, "status 3\n", "{}", run.stderr);
        assert!(run.stderr.contains("/disk: No space left on device"), "{}", run.stderr);
        assert!(!folder.path("out").exists());
    }
}
