//! Messages from the background threads to the UI thread.

use std::sync::mpsc;

use eframe::egui;

use super::{loader::LoadResult, render_job::RenderedImage};

pub enum WorkerEvent {
    /// A file that the last load read has changed on disk.
    FilesChanged,
    Loaded(LoadResult),
    Rendered(Box<RenderedImage>),
    /// The message to show: what is wrong with the shaders, or why nothing could be drawn.
    RenderFailed(String),
    /// The message to show for a panic on a render thread, which carries on with the next job.
    Panicked(String),
    /// The name of the entity that was clicked, if there was one under the pointer.
    Picked(Option<String>),
}

/// Sends an event, and wakes the UI thread to handle it.
#[derive(Clone)]
pub struct EventSender {
    sender: mpsc::Sender<WorkerEvent>,
    ctx: egui::Context,
}

pub fn channel(ctx: &egui::Context) -> (EventSender, mpsc::Receiver<WorkerEvent>) {
    let (sender, receiver) = mpsc::channel();
    let ctx = ctx.clone();
    (EventSender { sender, ctx }, receiver)
}

impl EventSender {
    pub fn send(&self, event: WorkerEvent) {
        // The window may have closed.
        let _ = self.sender.send(event);
        self.ctx.request_repaint();
    }
}
