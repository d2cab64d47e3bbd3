//! Reads the keyboard: shortcuts, and the held keys that fly the free camera or perform a take.

use eframe::egui::{self, Event, InputState, Key};
use glam::DVec3;

use super::{actions::Action, app_state::AppState, keymap, take::TakeInput};
use crate::scene::film::Film;

/// The most seconds of flight in one repaint, so that a stall does not make the camera jump.
const MAX_FLY_STEP: f32 = 0.1;
/// How many times faster the camera flies with Shift held.
const FAST_FLY_FACTOR: f64 = 4.0;

struct HeldKeys(Vec<Key>);

impl HeldKeys {
    /// 1 if any of `keys` is held, and otherwise 0.
    fn button(&self, keys: &[Key]) -> f64 {
        f64::from(keys.iter().any(|key| self.0.contains(key)))
    }

    /// -1, 0 or 1.
    fn axis(&self, positive: &[Key], negative: &[Key]) -> f64 {
        self.button(positive) - self.button(negative)
    }

    fn take_input(&self) -> TakeInput {
        TakeInput {
            forward: self.axis(&[Key::W, Key::ArrowUp], &[Key::S, Key::ArrowDown]),
            right: self.axis(&[Key::D, Key::ArrowRight], &[Key::A, Key::ArrowLeft]),
            brake: self.button(&[Key::B]),
            emit: self.button(&[Key::H]),
        }
    }

    /// Right, up and backward.
    fn fly_direction(&self) -> DVec3 {
        DVec3::new(
            self.axis(&[Key::D], &[Key::A]),
            self.axis(&[Key::E], &[Key::Q]),
            self.axis(&[Key::S], &[Key::W]),
        )
    }
}

impl AppState {
    pub fn handle_keyboard(&mut self, ctx: &egui::Context) {
        let is_typing = ctx.egui_wants_keyboard_input();
        if !is_typing {
            for action in ctx.input_mut(consume_shortcuts) {
                // In a take, the arrows steer.
                let is_steering = self.take.is_some() && matches!(action, Action::Step(_));
                if !is_steering {
                    self.run_action(action, ctx);
                }
            }
        }

        let Some(film) = self.film.clone() else { return };
        let held = ctx.input(|input| {
            if is_typing || input.modifiers.command {
                HeldKeys(Vec::new())
            } else {
                HeldKeys(input.keys_down.iter().copied().collect())
            }
        });
        if self.take.is_some() {
            self.advance_take(&film, held.take_input());
        } else {
            self.fly(&film, held.fly_direction(), ctx);
        }
    }

    fn fly(&mut self, film: &Film, direction: DVec3, ctx: &egui::Context) {
        if direction == DVec3::ZERO {
            return;
        }
        let seconds = ctx.input(|input| input.stable_dt).min(MAX_FLY_STEP);
        let is_fast = ctx.input(|input| input.modifiers.shift);
        let speed = if is_fast { FAST_FLY_FACTOR } else { 1.0 };
        let motion = direction * (f64::from(seconds) * speed);

        if self.view_options.follow_terrain && film.graph.terrains().next().is_some() {
            let evaluator = self.evaluator(film);
            self.free_camera(film)
                .fly_over(motion, |point| evaluator.ground_at(point));
        } else {
            self.free_camera(film).fly(motion);
        }
        ctx.request_repaint();
    }

    /// A take starts to play once the film with its first edits has been loaded and shown. From then on it records.
    fn advance_take(&mut self, film: &Film, input: TakeInput) {
        let Some(take) = &self.take else { return };
        if self.loaded_revision < take.revision || self.restart_simulations {
            return;
        }
        if self.transport.is_playing() {
            let result = take.record(&mut self.document, film, self.transport.frame(film), input);
            if result.is_err() {
                self.end_take();
            }
            self.report(result);
        } else if !self.errors.is_empty() {
            self.end_take();
        } else if !self.is_waiting() {
            self.transport.play(film);
        }
    }
}

/// Removes the key presses that are shortcuts, so that no widget sees them too, and returns their actions.
fn consume_shortcuts(input: &mut InputState) -> Vec<Action> {
    let mut actions = Vec::new();
    input.events.retain(|event| {
        if let Event::Key {
            key,
            pressed: true,
            modifiers,
            ..
        } = event
            && let Some(action) = keymap::action_for(*key, *modifiers)
        {
            actions.push(action);
            return false;
        }
        true
    });
    actions
}
