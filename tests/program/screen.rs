//! The preview's real window, on a display of its own under Xvfb, driven by xdotool.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

const TIMEOUT: Duration = Duration::from_secs(90);

pub struct Screen {
    server: Child,
    pub program: Child,
    display: String,
    window: String,
}

impl Screen {
    pub fn open(preview: &mut Command) -> Self {
        let arguments = "-displayfd 1 -screen 0 1280x800x24 -nolisten tcp -noreset".split(' ');
        let mut server = Command::new("Xvfb")
            .args(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        // The server picks a free display, and prints its number.
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let display = format!(":{}", lines.next().unwrap().unwrap());
        let program = preview
            .env("DISPLAY", &display)
            .env_remove("WAYLAND_DISPLAY")
            .env("WINIT_X11_SCALE_FACTOR", "1");
        let mut screen = Self {
            server,
            program: program.spawn().unwrap(),
            display,
            window: String::new(),
        };
        let find = || screen.xdotool("search --onlyvisible --name rushes");
        until("a window", || !find().is_empty());
        screen.window = find();
        screen.xdotool(&format!("windowfocus {}", screen.window));
        screen
    }

    pub fn xdotool(&self, words: &str) -> String {
        let output = Command::new("xdotool")
            .env("DISPLAY", &self.display)
            .args(words.split(' '))
            .output()
            .unwrap();
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    pub fn title(&self) -> String {
        self.xdotool(&format!("getwindowname {}", self.window))
    }

    #[track_caller]
    pub fn wait_for(&self, words: &str) {
        until(&format!("`{words}` in the title"), || self.title().contains(words));
    }

    pub fn grab(&self) -> image::RgbImage {
        let arguments = format!(
            "-loglevel error -f x11grab -draw_mouse 0 -i {} -frames:v 1 -f rawvideo -pix_fmt rgb24 -",
            self.display
        );
        let output = Command::new("ffmpeg").args(arguments.split(' ')).output().unwrap();
        image::RgbImage::from_raw(1280, 800, output.stdout).unwrap()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.program.kill().and_then(|()| self.program.wait());
        // A gentler signal lets the server remove its socket.
        let _ = Command::new("sh")
            .args(["-c", "kill $0", &self.server.id().to_string()])
            .status();
        let _ = self.server.wait();
    }
}

#[track_caller]
pub fn until(what: &str, mut is_ready: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_ready() {
        assert!(start.elapsed() < TIMEOUT, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
