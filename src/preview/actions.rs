//! What a key or a menu item does.

use eframe::egui::{self, Event, InputState, Key, KeyboardShortcut, Modifiers, ViewportCommand};
use glam::DVec3;

use super::{
    app_state::{AppState, Looking},
    camera_key,
    curve::Curve,
    document::Refusal,
    take::{self, Hands, Take},
};
use crate::{geometry::bounds::Sphere, scene::film::Film, sim};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Play,
    Step(i32),
    Seek { to_end: bool },
    LoopShot,
    FrameSelection,
    Reset,
    NextCamera,
    BackToShot,
    Hover,
    ActualSize,
    SetCameraKey,
    DeleteKey,
    Record,
    Undo,
    Redo,
    Save,
    Quit,
    Help,
}

const fn plain(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::NONE, key)
}

const fn command(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND, key)
}

/// Each with its menu, in the order of the menus.
pub const ACTIONS: &[(&str, &str, KeyboardShortcut, Action)] = &[
    ("File", "Save", command(Key::S), Action::Save),
    ("File", "Quit", command(Key::Q), Action::Quit),
    ("Edit", "Undo", command(Key::Z), Action::Undo),
    (
        "Edit",
        "Redo",
        KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::Z),
        Action::Redo,
    ),
    (
        "Edit",
        "Key the camera from this view",
        plain(Key::K),
        Action::SetCameraKey,
    ),
    ("Edit", "Delete the selected key", plain(Key::Delete), Action::DeleteKey),
    ("Edit", "Begin or end a take", plain(Key::T), Action::Record),
    ("Play", "Play or pause", plain(Key::Space), Action::Play),
    ("Play", "A frame back", plain(Key::ArrowLeft), Action::Step(-1)),
    ("Play", "A frame on", plain(Key::ArrowRight), Action::Step(1)),
    ("Play", "To the start", plain(Key::Home), Action::Seek { to_end: false }),
    ("Play", "To the end", plain(Key::End), Action::Seek { to_end: true }),
    ("Play", "Loop the shot", plain(Key::L), Action::LoopShot),
    ("Camera", "Back to the shot's", plain(Key::Escape), Action::BackToShot),
    ("Camera", "Look through the next", plain(Key::C), Action::NextCamera),
    ("Camera", "Frame the selection", plain(Key::F), Action::FrameSelection),
    (
        "Camera",
        "Reset the free camera, or the take",
        plain(Key::R),
        Action::Reset,
    ),
    ("Camera", "Hover over the terrain", plain(Key::G), Action::Hover),
    ("Camera", "Actual pixels", plain(Key::Num1), Action::ActualSize),
    ("Help", "List the controls", plain(Key::Questionmark), Action::Help),
];

/// Those that are held or dragged.
pub const GESTURES: &[(&str, &str)] = &[
    ("Select", "Click"),
    ("Orbit", "Drag"),
    ("Pan", "Shift-drag, or drag with another button"),
    ("Zoom", "Wheel"),
    ("Fly", "W A S D, and Q E for down and up; Shift is faster"),
    ("In a take: drive", "W A S D, or the arrows"),
    ("In a take: brake", "B"),
    ("In a take: spray, or rain", "H"),
];

fn action_of(event: &Event) -> Option<Action> {
    let Event::Key {
        key,
        pressed: true,
        modifiers,
        ..
    } = event
    else {
        return None;
    };
    // Redo's keys hold Undo's, so it is tried first.
    let mut matching = ACTIONS
        .iter()
        .rev()
        .filter(|(.., shortcut, _)| shortcut.logical_key == *key);
    matching
        .find(|(.., shortcut, _)| modifiers.matches_logically(shortcut.modifiers))
        .map(|(.., action)| *action)
}

impl AppState {
    pub fn read_keyboard(&mut self, window: &egui::Context) {
        let pressed = |input: &mut InputState| {
            let mut actions = Vec::new();
            input
                .events
                .retain(|event| action_of(event).map(|action| actions.push(action)).is_none());
            actions
        };
        let is_typing = window.egui_wants_keyboard_input();
        for action in if is_typing {
            Vec::new()
        } else {
            window.input_mut(pressed)
        } {
            if self.take.is_none() || !matches!(action, Action::Step(_)) {
                self.act(action, window);
            }
        }
        let Some(film) = self.film.clone() else { return };
        let (down, modifiers, seconds) =
            window.input(|input| (input.keys_down.clone(), input.modifiers, input.stable_dt));
        let held =
            |keys: &[Key]| f64::from(!is_typing && !modifiers.command && keys.iter().any(|key| down.contains(key)));
        if self.take.is_some() {
            let hands = Hands {
                ahead: held(&[Key::W, Key::ArrowUp]) - held(&[Key::S, Key::ArrowDown]),
                right: held(&[Key::D, Key::ArrowRight]) - held(&[Key::A, Key::ArrowLeft]),
                brake: held(&[Key::B]),
                emit: held(&[Key::H]),
            };
            return self.perform(&film, hands);
        }
        let way = DVec3::from(
            [[Key::D, Key::A], [Key::E, Key::Q], [Key::S, Key::W]].map(|[on, back]| held(&[on]) - held(&[back])),
        );
        if way != DVec3::ZERO {
            let stage = film.stage(film.rate.time_of(self.transport.frame(&film)));
            let hovers = self.switches.hovers && film.graph.terrains().next().is_some();
            let step = f64::from(seconds.min(0.1)) * if modifiers.shift { 4.0 } else { 1.0 };
            self.free_camera(&film)
                .fly(way * step, hovers.then_some(|point| stage.ground_at(point)));
            window.request_repaint();
        }
    }

    /// A take starts to play once the film that it began has been loaded and shown.
    fn perform(&mut self, film: &Film, hands: Hands) {
        let Some(take) = self
            .take
            .as_ref()
            .filter(|take| self.loaded >= take.revision && !self.restarts)
        else {
            return;
        };
        if self.transport.is_playing() {
            let outcome = take.record(&mut self.script, (film, self.transport.frame(film)), hands);
            outcome.as_ref().inspect_err(|_| self.end_take()).ok();
            self.report(outcome);
        } else if !self.errors.is_empty() {
            self.end_take();
        } else if !self.is_waiting() {
            self.transport.play(film);
        }
    }

    pub fn act(&mut self, action: Action, window: &egui::Context) {
        let outcome = self.try_to(action, window);
        self.report(outcome);
    }

    fn try_to(&mut self, action: Action, window: &egui::Context) -> Result<(), Refusal> {
        let take = self.take.as_ref().map(|take| (take.name.clone(), take.first_frame));
        if !matches!(
            action,
            Action::NextCamera | Action::BackToShot | Action::Help | Action::ActualSize
        ) {
            self.end_take();
        }
        let flip = |switch: &mut bool| *switch = !*switch;
        match (action, self.film.clone().as_deref(), take) {
            (Action::Undo, ..) => self.script.undo()?,
            (Action::Redo, ..) => self.script.redo()?,
            (Action::Save, ..) => self.script.save()?,
            (Action::Quit, ..) => window.send_viewport_cmd(ViewportCommand::Close),
            (Action::Help, ..) => flip(&mut self.switches.help),
            (Action::Hover, ..) => flip(&mut self.switches.hovers),
            (Action::ActualSize, ..) => flip(&mut self.switches.actual_size),
            (Action::LoopShot, ..) => flip(&mut self.transport.loops_shot),
            (Action::BackToShot, ..) => self.looking = Looking::AtShot,
            (_, None, _) | (Action::Record | Action::Play, _, Some(_)) => {}
            (Action::Reset, Some(film), Some((name, frame))) => {
                self.transport.seek(film, frame);
                self.begin_take(film, Some(&name))?;
            }
            (Action::Record, Some(film), None) => self.begin_take(film, None)?,
            (Action::Play, ..) if self.transport.is_playing() => self.transport.pause(),
            (Action::Play, Some(film), _) => self.transport.play(film),
            (Action::Step(by), Some(film), _) => self
                .transport
                .seek(film, self.transport.frame(film).saturating_add_signed(by)),
            (Action::Seek { to_end }, Some(film), _) => self.transport.seek(film, if to_end { u32::MAX } else { 0 }),
            (Action::Reset, Some(film), None) => {
                self.looking = Looking::AtShot;
                self.free_camera(film);
            }
            (Action::NextCamera, Some(film), _) => {
                let (count, present) = (film.graph.entities.len(), self.camera(film));
                let next = (1..=count)
                    .map(|on| (present + on) % count)
                    .find(|&entity| film.graph.camera(entity).is_some());
                self.looking = Looking::Through(film.graph.names.name(next.unwrap_or(present)).into());
            }
            (Action::FrameSelection, Some(film), _) => {
                let entity = self.selected_thing(film).ok_or("Select something to frame.")?;
                let mut stage = film.stage(film.rate.time_of(self.transport.frame(film)));
                let (bounds, centre) = (stage.bounds_of(entity), stage.world_from(entity.into()).translation);
                self.free_camera(film).frame(if bounds.is_empty() {
                    Sphere { centre, radius: 1.0 }
                } else {
                    bounds.sphere()
                });
            }
            (Action::SetCameraKey, Some(film), _) => {
                let (looking, camera) = (self.looking.clone(), self.camera(film));
                let free = *self.free_camera(film);
                self.looking = looking;
                camera_key::set(&mut self.script, (film, self.transport.frame(film)), camera, &free)?;
                self.select(self.script.table_of(film.graph.names.name(camera)));
            }
            (Action::DeleteKey, Some(film), _) => {
                let chosen = self
                    .curve
                    .as_mut()
                    .and_then(|(path, key)| Some((Curve::of(&self.script, film, path)?, key.take()?)));
                let (curve, key) = chosen
                    .filter(|(curve, key)| *key < curve.written.len())
                    .ok_or("Select a key to delete.")?;
                curve.delete_key(&mut self.script, key)?;
            }
        }
        Ok(())
    }

    /// For the named or selected simulation if it has controls, or else the first that has.
    fn begin_take(&mut self, film: &Film, name: Option<&str>) -> Result<(), Refusal> {
        let chosen = name
            .and_then(|name| self.script.table_of(name))
            .or(self.selection.clone());
        let mut tables = chosen
            .into_iter()
            .chain(film.graph.names.all().filter_map(|name| self.script.table_of(name)));
        let table = tables.find(|table| !sim::controls(&table[0]).is_empty());
        let table = table.ok_or_else(take::nothing_to_perform)?;
        self.transport.pause();
        self.take = Some(Take::begin(
            &mut self.script,
            (film, self.transport.frame(film)),
            &table,
        )?);
        self.restarts = true;
        self.select(Some(table));
        Ok(())
    }
}
