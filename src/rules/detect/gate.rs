//! The cheap conditions that a rule must meet before its buffers are searched.

use std::sync::Arc;

use hashbrown::HashMap;

use super::Database;
use super::state::{Direct, FlowState, Half};
use crate::net::app::App;
use crate::net::{Context, Endpoints};
use crate::rules::matching::PacketView;
use crate::rules::rule::Rule;

/// Flows share their lists of direct rules. Past this many different ones, the sharing starts afresh.
const LISTS_KEPT: usize = 4096;

pub(super) struct Gate<'a> {
    database: &'a Database<'a>,
    /// Thousands of rules share a few headers, so each header's verdict on the present tuple is kept.
    endpoints: Endpoints,
    generation: u64,
    verdicts: Vec<u64>,
    lists: HashMap<Vec<u32>, Arc<Direct>>,
    list: Vec<u32>,
}

impl<'a> Gate<'a> {
    pub fn new(database: &'a Database<'a>) -> Self {
        let (endpoints, lists, list) = Default::default();
        Self { database, endpoints, generation: 1, verdicts: vec![0; database.headers.len()], lists, list }
    }

    pub fn enter(&mut self, context: &Context) {
        if self.endpoints != context.endpoints {
            (self.endpoints, self.generation) = (context.endpoints, self.generation + 1);
        }
    }

    fn header_fits(&mut self, rule: &Rule) -> bool {
        let verdict = &mut self.verdicts[rule.header as usize];
        if *verdict >> 1 != self.generation {
            let fits = self.database.headers[rule.header as usize].accepts(&self.endpoints, true);
            *verdict = self.generation << 1 | u64::from(fits);
        }
        *verdict & 1 == 1
    }

    /// Whether the rule fits this direction of the flow; with `hopeful`, once its protocol is known.
    fn fits(&mut self, rule: &Rule, context: &Context, hopeful: bool) -> bool {
        let undecided = hopeful && !context.app.is_known() && context.endpoints.is_tcp();
        // Suricata's `dcerpc` includes what SMB carries.
        let speaks = |app: App| app == context.app || (app, context.app) == (App::Dcerpc, App::Smb);
        if rule.to_server.is_some_and(|to_server| context.flow.is_none() || to_server != context.to_server)
            || rule.app.is_some_and(|app| !speaks(app) && !undecided)
        {
            return false;
        }
        if rule.services.is_empty() || !(context.app.is_known() || undecided) {
            return self.header_fits(rule);
        }
        (undecided || rule.services.iter().any(|&app| speaks(app)))
            && self.database.headers[rule.header as usize].accepts(&self.endpoints, false)
    }

    pub fn may_fit(&mut self, id: u32, context: &Context) -> bool {
        self.fits(&self.database.rules[id as usize], context, true)
    }

    pub fn admits(
        &mut self,
        id: u32,
        context: &Context,
        packet: Option<PacketView<'_>>,
        flow: &FlowState,
    ) -> bool {
        let rule = &self.database.rules[id as usize];
        rule.established.is_none_or(|established| established == context.established)
            && rule.checks.iter().all(|check| check.passes(context, packet))
            && (rule.flow_tests.is_empty() || (context.flow.is_some() && flow.allows(rule)))
            && self.fits(rule, context, false)
    }

    /// The rules without a literal that fit this direction.
    pub fn direct<'h>(&mut self, context: &Context, half: &'h mut Half) -> &'h Direct {
        half.direct.take_if(|&mut (to_server, app, _)| (to_server, app) != (context.to_server, context.app));
        &half.direct.get_or_insert_with(|| (context.to_server, context.app, self.choose(context))).2
    }

    fn choose(&mut self, context: &Context) -> Arc<Direct> {
        let (database, mut list) = (self.database, std::mem::take(&mut self.list));
        list.clear();
        let candidates = database.prefilter.direct.candidates(&context.endpoints);
        list.extend(candidates.filter(|&id| {
            let rule = &database.rules[id as usize];
            let mut fixed = rule.checks.iter().filter(|check| check.is_fixed_for_flow());
            self.fits(rule, context, false) && fixed.all(|check| check.passes(context, None))
        }));
        if self.lists.len() == LISTS_KEPT {
            self.lists.clear();
        }
        let direct = self.lists.entry_ref(&list[..]).or_insert_with(|| {
            let mut all = list.clone();
            all.sort_unstable();
            all.dedup();
            let without_payload =
                all.iter().copied().filter(|&id| !database.rules[id as usize].shape.has_payload);
            Arc::new(Direct { without_payload: without_payload.collect(), all })
        });
        let direct = direct.clone();
        self.list = list;
        direct
    }
}
