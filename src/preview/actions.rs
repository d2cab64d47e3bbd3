//! What a shortcut, a menu item or a button does.

use eframe::egui::{self, ViewportCommand};

use super::{
    app_state::{AppState, CameraMode},
    camera_key,
    curve::Curve,
    document::EditError,
    take::{self, Take},
};
use crate::{geometry::bounds::Sphere, scene::film::Film, sim};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Save,
    Quit,
    Undo,
    Redo,
    SetCameraKey,
    DeleteKeyframe,
    ToggleTake,
    TogglePlay,
    /// By this many frames.
    Step(i32),
    SeekToStart,
    SeekToEnd,
    ToggleLoopShot,
    ShotCamera,
    NextCamera,
    FrameSelection,
    /// Starts the take again if one is being recorded, and otherwise puts the free camera at the shot's.
    Reset,
    ToggleFollowTerrain,
    ToggleActualSize,
    ToggleHelp,
}

impl Action {
    fn ends_take(self) -> bool {
        !matches!(
            self,
            Self::NextCamera | Self::ShotCamera | Self::ToggleHelp | Self::ToggleActualSize
        )
    }
}

/// What it takes to record a take again.
struct TakeStart {
    name: String,
    frame: u32,
}

impl AppState {
    pub fn run_action(&mut self, action: Action, ctx: &egui::Context) {
        self.catch_panic(|app| {
            let result = app.try_action(action, ctx);
            app.report(result);
        });
    }

    /// Whether the action's button or menu item is highlighted.
    pub fn is_toggled_on(&self, action: Action) -> bool {
        match action {
            Action::ToggleLoopShot => self.transport.loop_shot,
            Action::ToggleFollowTerrain => self.view_options.follow_terrain,
            Action::ToggleActualSize => self.view_options.actual_size,
            Action::ToggleTake => self.take.is_some(),
            _ => false,
        }
    }

    fn try_action(&mut self, action: Action, ctx: &egui::Context) -> Result<(), EditError> {
        // Noted before the action ends the take, because some actions mean something else during one.
        let take = self.take.as_ref().map(|take| TakeStart {
            name: take.name.clone(),
            frame: take.first_frame,
        });
        if action.ends_take() {
            self.end_take();
        }
        match (action, self.film.clone().as_deref()) {
            (Action::Undo, _) => self.document.undo()?,
            (Action::Redo, _) => self.document.redo()?,
            (Action::Save, _) => self.document.save()?,
            (Action::Quit, _) => ctx.send_viewport_cmd(ViewportCommand::Close),
            (Action::ToggleHelp, _) => toggle(&mut self.view_options.show_help),
            (Action::ToggleFollowTerrain, _) => toggle(&mut self.view_options.follow_terrain),
            (Action::ToggleActualSize, _) => toggle(&mut self.view_options.actual_size),
            (Action::ToggleLoopShot, _) => toggle(&mut self.transport.loop_shot),
            (Action::ShotCamera, _) => self.camera_mode = CameraMode::Shot,

            // The rest need a film.
            (_, None) => {}
            // During a take, these two only end it.
            (Action::ToggleTake | Action::TogglePlay, _) if take.is_some() => {}
            (Action::ToggleTake, Some(film)) => self.begin_take(film, None)?,
            (Action::TogglePlay, _) if self.transport.is_playing() => self.transport.pause(),
            (Action::TogglePlay, Some(film)) => self.transport.play(film),
            (Action::Step(frames), Some(film)) => {
                let frame = self.transport.frame(film).saturating_add_signed(frames);
                self.transport.seek(film, frame);
            }
            (Action::SeekToStart, Some(film)) => self.transport.seek(film, 0),
            (Action::SeekToEnd, Some(film)) => self.transport.seek(film, film.frame_count - 1),
            (Action::Reset, Some(film)) => self.reset(film, take)?,
            (Action::NextCamera, Some(film)) => self.look_through_next_camera(film),
            (Action::FrameSelection, Some(film)) => self.frame_selection(film)?,
            (Action::SetCameraKey, Some(film)) => self.set_camera_key(film)?,
            (Action::DeleteKeyframe, Some(film)) => self.delete_selected_keyframe(film)?,
        }
        Ok(())
    }

    fn reset(&mut self, film: &Film, take: Option<TakeStart>) -> Result<(), EditError> {
        if let Some(take) = take {
            self.transport.seek(film, take.frame);
            return self.begin_take(film, Some(&take.name));
        }
        self.camera_mode = CameraMode::Shot;
        self.free_camera(film);
        Ok(())
    }

    fn look_through_next_camera(&mut self, film: &Film) {
        let count = film.graph.entities.len();
        let first = self.active_camera(film).map_or(0, |current| current + 1);
        let mut entities = (first..first + count).map(|entity| entity % count);
        if let Some(next) = entities.find(|&entity| film.graph.camera(entity).is_some()) {
            self.camera_mode = CameraMode::Named(film.graph.names.name(next).into());
        }
    }

    fn frame_selection(&mut self, film: &Film) -> Result<(), EditError> {
        let entity = self.selected_entity(film).ok_or("Select something to frame.")?;
        let mut evaluator = self.evaluator(film);
        let bounds = evaluator.bounds_of(entity);
        let sphere = if bounds.is_empty() {
            let centre = evaluator.world_from(entity.into()).translation;
            Sphere { centre, radius: 1.0 }
        } else {
            bounds.sphere()
        };
        self.free_camera(film).frame(sphere);
        Ok(())
    }

    fn set_camera_key(&mut self, film: &Film) -> Result<(), EditError> {
        let camera = self
            .active_camera(film)
            .ok_or("This shot is another timeline's. Open that one to key its camera.")?;
        // The current view as a free camera, without leaving the current mode.
        let mode = self.camera_mode.clone();
        let view = *self.free_camera(film);
        self.camera_mode = mode;

        camera_key::set(&mut self.document, film, self.transport.frame(film), camera, &view)?;
        self.select(self.document.table_of(film.graph.names.name(camera)));
        Ok(())
    }

    fn delete_selected_keyframe(&mut self, film: &Film) -> Result<(), EditError> {
        if let Some(selected) = &mut self.selected_curve
            && let Some(curve) = Curve::at(&self.document, film, &selected.path)
            && let Some(index) = selected.keyframe.take()
            && index < curve.keyframes.len()
        {
            return curve.delete_keyframe(&mut self.document, index);
        }
        Err("Select a key to delete.".into())
    }

    /// Records the named or selected simulation if it has controls, or else the first that has.
    fn begin_take(&mut self, film: &Film, name: Option<&str>) -> Result<(), EditError> {
        let named = name.and_then(|name| self.document.table_of(name));
        let preferred = named.or(self.selection.clone());
        let all_tables = film.graph.names.all().filter_map(|name| self.document.table_of(name));
        let table = preferred
            .into_iter()
            .chain(all_tables)
            .find(|table| !sim::controls(&table[0]).is_empty())
            .ok_or_else(take::no_controls_error)?;

        self.transport.pause();
        let frame = self.transport.frame(film);
        self.take = Some(Take::begin(&mut self.document, film, frame, &table)?);
        self.restart_simulations = true;
        self.select(Some(table));
        Ok(())
    }
}

fn toggle(flag: &mut bool) {
    *flag = !*flag;
}
