//! The menus' items with their keyboard shortcuts, and the other controls that the help lists.

use eframe::egui::{Key, KeyboardShortcut, Modifiers};

use super::actions::Action;

pub struct Menu {
    pub title: &'static str,
    pub items: &'static [MenuItem],
}

pub struct MenuItem {
    pub label: &'static str,
    pub shortcut: KeyboardShortcut,
    pub action: Action,
}

/// A control that is held or dragged, and so has no menu item. This is only its line in the help.
pub struct Gesture {
    pub label: &'static str,
    pub input: &'static str,
}

pub const MENUS: &[Menu] = &[
    Menu {
        title: "File",
        items: &[
            item("Save", command(Key::S), Action::Save),
            item("Quit", command(Key::Q), Action::Quit),
        ],
    },
    Menu {
        title: "Edit",
        items: &[
            item("Undo", command(Key::Z), Action::Undo),
            item("Redo", command_shift(Key::Z), Action::Redo),
            item("Key the camera from this view", plain(Key::K), Action::SetCameraKey),
            item("Delete the selected key", plain(Key::Delete), Action::DeleteKeyframe),
            item("Begin or end a take", plain(Key::T), Action::ToggleTake),
        ],
    },
    Menu {
        title: "Play",
        items: &[
            item("Play or pause", plain(Key::Space), Action::TogglePlay),
            item("A frame back", plain(Key::ArrowLeft), Action::Step(-1)),
            item("A frame on", plain(Key::ArrowRight), Action::Step(1)),
            item("To the start", plain(Key::Home), Action::SeekToStart),
            item("To the end", plain(Key::End), Action::SeekToEnd),
            item("Loop the shot", plain(Key::L), Action::ToggleLoopShot),
        ],
    },
    Menu {
        title: "Camera",
        items: &[
            item("Back to the shot's", plain(Key::Escape), Action::ShotCamera),
            item("Look through the next", plain(Key::C), Action::NextCamera),
            item("Frame the selection", plain(Key::F), Action::FrameSelection),
            item("Reset the free camera, or the take", plain(Key::R), Action::Reset),
            item("Hover over the terrain", plain(Key::G), Action::ToggleFollowTerrain),
            item("Actual pixels", plain(Key::Num1), Action::ToggleActualSize),
        ],
    },
    Menu {
        title: "Help",
        items: &[item("List the controls", plain(Key::Questionmark), Action::ToggleHelp)],
    },
];

pub const GESTURES: &[Gesture] = &[
    gesture("Select", "Click"),
    gesture("Orbit", "Drag"),
    gesture("Pan", "Shift-drag, or drag with another button"),
    gesture("Zoom", "Wheel"),
    gesture("Fly", "W A S D, and Q E for down and up; Shift is faster"),
    gesture("In a take: drive", "W A S D, or the arrows"),
    gesture("In a take: brake", "B"),
    gesture("In a take: spray, or rain", "H"),
];

pub fn action_for(key: Key, modifiers: Modifiers) -> Option<Action> {
    // An extra Shift does not stop a match, so Undo's shortcut also matches Redo's keys. Searching backward finds Redo.
    let mut items = MENUS.iter().flat_map(|menu| menu.items);
    let item =
        items.rfind(|item| item.shortcut.logical_key == key && modifiers.matches_logically(item.shortcut.modifiers))?;
    Some(item.action)
}

const fn item(label: &'static str, shortcut: KeyboardShortcut, action: Action) -> MenuItem {
    MenuItem {
        label,
        shortcut,
        action,
    }
}

const fn gesture(label: &'static str, input: &'static str) -> Gesture {
    Gesture { label, input }
}

const fn plain(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::NONE, key)
}

const fn command(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND, key)
}

const fn command_shift(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shortcut_gives_its_own_action() {
        for item in MENUS.iter().flat_map(|menu| menu.items) {
            let action = action_for(item.shortcut.logical_key, item.shortcut.modifiers);
            assert!(action == Some(item.action), "{}", item.label);
        }
    }
}
