// Joins the panels. Every action is a change of the state, which each panel then follows.

import { CodePanel } from './code_panel.js';
import { Address } from './common/address.js';
import { startPage } from './common/data.js';
import { keepingFocus } from './common/dom.js';
import { Controls } from './controls.js';
import { FunctionsPanel } from './functions_panel.js';
import { Graph } from './graph.js';
import { showHeader } from './header.js';
import { EVERYTHING, Model } from './model.js';
import { setUpPanels } from './panels.js';
import { Profile } from './profile.js';
import { RangeFields } from './range_fields.js';
import { fieldsOfState, stateOfFields } from './state.js';
import { Timeline } from './timeline.js';
/** @import { PageData } from './common/data.js' */
/** @import { Changes } from './model.js' */
/** @import { RecordingJson } from './schema.js' */
/** @import { State } from './state.js' */

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    const change = this.change.bind(this);
    this.address = new Address(fields =>
      this.#update(this.model.change(stateOfFields(profile, fields))),
    );
    this.model = new Model(profile, stateOfFields(profile, this.address.fields));
    this.controls = new Controls(this.model, change);
    this.rangeFields = new RangeFields(this.model, change);
    this.timeline = new Timeline(this.model, change);
    this.graph = new Graph(this.model, change);
    this.functions = new FunctionsPanel(this.model, change);
    this.code = new CodePanel(this.model, change);
    setUpPanels();
    showHeader(profile);
    this.#update(EVERYTHING);
  }

  /** @param {Partial<State>} values @param {string} [gesture] */
  change(values, gesture) {
    const { model } = this;
    this.#update(model.change(values));
    this.address.write(fieldsOfState(model.profile, model.state), gesture);
  }

  /** The panels that set the heights come first. @param {Changes} changes */
  #update(changes) {
    keepingFocus(() => {
      this.controls.update();
      this.rangeFields.update();
      for (const panel of [this.timeline, this.code, this.functions, this.graph])
        panel.update(changes);
    });
  }
}

startPage((/** @type {PageData<RecordingJson>} */ data) => new Page(new Profile(data)));
