// Light or dark. It follows the system until it is toggled, and tells the window by a "theme" event.

export const theme = {
  dark: false,
  /** @param {boolean} dark */
  set(dark) {
    this.dark = dark;
    document.documentElement.dataset.theme = dark ? 'dark' : 'light';
    dispatchEvent(new Event('theme'));
  },
  toggle() {
    this.set(!this.dark);
  },
  /** @param {string} name of a variable in base.css */
  value: name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`),
};

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
systemIsDark.addEventListener('change', () => theme.set(systemIsDark.matches));
theme.set(systemIsDark.matches);
